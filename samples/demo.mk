$(BUILD)/demo/split: samples/programs/split.c
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread $< -o $@

.PHONY: demo
demo:
	@.ci/packages install build
	@$(MAKE) --no-print-directory $(JOBS) all $(BUILD)/demo/split
	@echo 'collect $(BUILD)/demo/split | fold | render -o $(BUILD)/demo/split.svg'
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" bash -o pipefail -c \
	    'collect $(BUILD)/demo/split | fold | render -o $(BUILD)/demo/split.svg'
	@echo 'The flame graph is $(abspath $(BUILD))/demo/split.svg. Open it in a browser.'
