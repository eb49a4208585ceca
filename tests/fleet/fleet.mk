# `make test-fleet` runs the Spark job of samples/fleet/ on a local cluster. Spark and Java take 1.6 GB, so `make test`
# leaves it out.
SPARK_ENV := $(abspath $(BUILD))/fleet/env

$(SPARK_ENV)/.complete:
	@command -v micromamba >/dev/null || { echo "make test-fleet needs micromamba on the PATH, to install pyspark and" \
	    "Java from conda-forge into $(@D). Install micromamba, and run it again." >&2; false; }
	@echo "Installing pyspark and Java into $(@D)"
	@rm -rf $(@D)
	@micromamba create -q -y -p $(@D) --override-channels -c conda-forge 'pyspark=4' 'openjdk=17'
	@touch $@

.PHONY: test-fleet
test-fleet: $(SPARK_ENV)/.complete
	@.ci/packages install build fleet
	@$(MAKE) --no-print-directory $(JOBS) all
	@FLAMEPIPE_BUILD=$(abspath $(BUILD)) tests/fleet/run
