# Each tests/unit/**/NAME_test.c is a cmocka program. The other .c files there are helpers that all of them may use.
UNIT_SOURCES := $(call sources,tests/unit)
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,unit collect fold render formats)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

$(BUILD)/obj/unit.a: $(call objects,$(filter-out %_test.c,$(UNIT_SOURCES)))

# Two tools may use one name. The tool that a test's folder is named after is searched first.
$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_ARCHIVES)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $< $(filter %/$(firstword $(subst /, ,$*)).a,$^) $(filter-out $<,$^) \
	    $(call libs,$(ALL_PACKAGES) cmocka) -liberty -ldl -lm -o $@

.PHONY: check test test-all test-programs sanitized thread-sanitized
test-programs: all $(UNIT_PROGRAMS)

sanitized:
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/asan CFLAGS='-O1 -g1' VARIANT_FLAGS='$(SANITIZE)' test-programs

thread-sanitized:
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g1' VARIANT_FLAGS=-fsanitize=thread \
	    $(BUILD)/tsan/unit/text/chunked_test $(TOOLS:%=$(BUILD)/tsan/bin/%)

# The three tiers. tests/run says which tests each one holds.
check:
	@command -v bats >/dev/null && $(PKG_CONFIG) --exists cmocka || \
	    { echo "make check needs the packages of .ci/packages.d/test.txt. 'make test' installs them." >&2; false; }
	@$(MAKE) --no-print-directory $(JOBS) test-programs
	@tests/run $(BUILD) check

test:
	@.ci/packages install build test
	@$(MAKE) --no-print-directory $(JOBS) test-programs
	@tests/run $(BUILD) test

test-all: test
	@.ci/packages install test-all
	@$(MAKE) --no-print-directory sanitized
	@$(MAKE) --no-print-directory thread-sanitized
	@tests/run $(BUILD) test-all
