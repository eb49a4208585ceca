# Each tests/unit/**/NAME_test.c is a cmocka program. The other .c files there are helpers that all of them may use.
UNIT_SOURCES := $(call sources,tests/unit)
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,unit collect fold render formats)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

$(BUILD)/obj/unit.a: $(call objects,$(filter-out %_test.c,$(UNIT_SOURCES)))

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_ARCHIVES)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $^ $(call libs,$(ALL_PACKAGES) cmocka) -liberty -ldl -lm -o $@

.PHONY: test test-programs sanitized
test-programs: all $(UNIT_PROGRAMS)

sanitized:
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/asan CFLAGS='-O1 -g' VARIANT_FLAGS='$(SANITIZE)' test-programs

test:
	@.ci/packages install build test
	@$(MAKE) --no-print-directory $(JOBS) test-programs sanitized
	@tests/run $(BUILD) $(BUILD)/asan
