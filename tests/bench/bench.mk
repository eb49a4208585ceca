# make bench            every job of docs/speed.md
# make bench ONLY=text  the jobs whose name holds that word
.PHONY: bench
bench:
	@.ci/packages install build bench
	@$(MAKE) --no-print-directory $(JOBS) all
	@python3 -B tests/bench/speed.py $(BUILD) $(ONLY)
