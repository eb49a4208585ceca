C_FILES := $(sort $(shell find collect fold render formats tests samples -name node_modules -prune -o \
    \( -name '*.[ch]' -o -name '*.cpp' \) -print 2>/dev/null))
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# `make build/tidy/PATH.c.ok` checks one file, and again once it or a header of its has changed.
$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  TIDY  $<"
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(TIDY_FLAGS) > $@.log 2>&1 || { cat $@.log; false; }
	@$(CC) $(SOURCE_FLAGS) -w -MM -MP -MT $@ -MF $@.d $<
	@touch $@
-include $(wildcard $(TIDY_STAMPS:=.d))

.PHONY: format lint lint-c
format:
	@clang-format -i $(C_FILES)

lint-c: $(TIDY_STAMPS)
	@clang-format --dry-run --Werror $(C_FILES)

lint:
	@.ci/packages install build lint
	@$(MAKE) --no-print-directory $(JOBS) --keep-going lint-c
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/gcc CC=gcc VARIANT_FLAGS=-Werror all
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/clang CC=clang VARIANT_FLAGS=-Werror all
	@.ci/check-layers $(BUILD)/gcc
	@.ci/lint-scripts $(BUILD)
