# `make test-arm` cross-builds collect and fold, and runs them in an emulated aarch64 machine. That takes minutes and a
# download, so `make test-all` leaves it out.
ARM := $(abspath $(BUILD))/arm
ARM_CC ?= aarch64-linux-gnu-gcc
ARM_LIBRARIES := $(ARM)/root/usr/lib/aarch64-linux-gnu

$(ARM)/kernel:
	@echo "Unpacking Debian's arm64 packages into $(ARM)"
	@tests/arm/fetch-root $(ARM)

ARM_MAKE = PKG_CONFIG_SYSROOT_DIR=$(ARM)/root PKG_CONFIG_LIBDIR=$(ARM_LIBRARIES)/pkgconfig \
    $(MAKE) --no-print-directory $(JOBS) BUILD=$(ARM)/build CC='$(ARM_CC) --sysroot=$(ARM)/root' CFLAGS=-O1 \
    ALL_PACKAGES='$(FOLD_PACKAGES) capstone' CPPFLAGS='-isystem $(ARM)/root/usr/include/aarch64-linux-gnu'

.PHONY: test-arm arm-programs
arm-programs: $(ARM)/kernel
	+@$(ARM_MAKE) $(addprefix $(ARM)/build/,bin/collect bin/fold lib/libflamepipe-preload.so)

test-arm:
	@.ci/packages install build arm
	@$(MAKE) --no-print-directory $(JOBS) all arm-programs
	@FLAMEPIPE_BUILD=$(abspath $(BUILD)) bats --print-output-on-failure tests/arm/arm.bats
