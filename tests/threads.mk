# `make test-threads` runs the code that uses threads under ThreadSanitizer. setarch is for older runtimes, which fail
# where addresses are very random.
.PHONY: test-threads
test-threads:
	@$(MAKE) --no-print-directory $(JOBS) all $(BUILD)/demo/split
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' VARIANT_FLAGS=-fsanitize=thread \
	    $(BUILD)/tsan/unit/text/chunked_test $(TOOLS:%=$(BUILD)/tsan/bin/%)
	setarch -R $(BUILD)/tsan/unit/text/chunked_test
	setarch -R tests/threads.sh $(BUILD)
