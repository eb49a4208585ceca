C_FILES := $(sort $(shell find collect fold render formats tests samples -name node_modules -prune -o \
    \( -name '*.[ch]' -o -name '*.cpp' \) -print 2>/dev/null))
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
# Nearly all of clang-tidy's time goes to the few functions that use up the analyzer's budget of steps, on further paths
# through code that it has already seen. This is a third of the default.
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=75000

# `make build/tidy/PATH.c.ok` checks one file, and again once it or a header of its has changed.
$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  TIDY  $<"
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(ANALYZER_FLAGS) $(TIDY_FLAGS) > $@.log 2>&1 || { cat $@.log; false; }
	@$(CC) $(SOURCE_FLAGS) -w -MM -MP -MT $@ -MF $@.d $<
	@touch $@
$(BUILD)/tidy/tests/data/recordings/leaves.c.ok: TIDY_FLAGS = --target=aarch64-linux-gnu -Wno-missing-prototypes -Wno-unknown-attributes
-include $(wildcard $(TIDY_STAMPS:=.d))

.PHONY: format lint lint-c lint-gcc lint-clang lint-scripts
format:
	@clang-format -i $(C_FILES)

lint-c: $(TIDY_STAMPS)
	@clang-format --dry-run --Werror $(C_FILES)

# Some of gcc's warnings come from its optimizer. clang's do not.
lint-gcc:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/gcc CC=gcc CFLAGS=-O2 VARIANT_FLAGS=-Werror all
	@.ci/check-layers $(BUILD)/gcc

lint-clang:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/clang CC=clang CFLAGS=-O0 VARIANT_FLAGS=-Werror all

lint-scripts:
	@.ci/lint-scripts $(BUILD)

lint:
	@.ci/packages install build lint
	@$(MAKE) --no-print-directory $(JOBS) --keep-going lint-scripts lint-gcc lint-clang lint-c
