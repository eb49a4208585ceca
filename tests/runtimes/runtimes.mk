# `make test-runtimes` downloads a gigabyte with micromamba, so `make test-all` leaves it out.
.PHONY: test-runtimes
test-runtimes:
	@.ci/packages install build test test-all
	@$(MAKE) --no-print-directory $(JOBS) all
	@FLAMEPIPE_BUILD=$(abspath $(BUILD)) tests/runtimes/run $(BUILD)/runtimes
