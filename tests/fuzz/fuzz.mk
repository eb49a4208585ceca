# make fuzz               runs every target for FUZZ_SECONDS; -j runs several at once
# make fuzz-format_pprof  runs one
#
# Each tests/fuzz/NAME_fuzzer.c is the target NAME, except that format_fuzzer.c is a target for each row of the format
# table, and format_any for detection. A finding is saved in tests/data/fuzz/TARGET/, where tests/cli/fuzz.bats
# replays it.
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_ROWS = $(shell $(CC) -E -P -x c -D'ROW(name)=name' formats/format_rows.def)
FUZZ_TARGETS = format_any $(FUZZ_ROWS) $(filter-out format,$(FUZZERS))
FUZZ_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,collect fold render formats)
FUZZ_LIBS = $(call libs,$(ALL_PACKAGES)) -liberty -ldl -lm
# collect and fold may use one name, so a target links only one of them.
FUZZ_INPUTS = $(filter-out $(if $(filter runtime_memory,$*),%/fold.a,%/collect.a),$^)
fuzzer_of = $(if $(filter format_%,$(1)),format,$(1))

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%_fuzzer.o $(FUZZ_ARCHIVES)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) -fsanitize=fuzzer $(FUZZ_INPUTS) $(FUZZ_LIBS) -o $@

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/%_fuzzer.o $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_ARCHIVES)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $(FUZZ_INPUTS) $(FUZZ_LIBS) -o $@

test-programs: $(FUZZERS:%=$(BUILD)/replay/%)

.PHONY: fuzz fuzzers
fuzzers:
	@.ci/packages install build fuzz
	@$(MAKE) --no-print-directory $(JOBS) all
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
	    VARIANT_FLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(BUILD)/fuzz/fuzzers/%)

fuzz:
	@$(MAKE) --no-print-directory --keep-going $(FUZZ_TARGETS:%=fuzz-%)

fuzz-%: fuzzers
	@tests/fuzz/run $(BUILD)/fuzz/fuzzers/$(call fuzzer_of,$*) $* $(BUILD)/fuzz/runs/$* $(FUZZ_SECONDS)
