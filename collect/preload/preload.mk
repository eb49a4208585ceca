# The library that collect preloads. It runs inside other people's programs, so it takes no sanitizer, exports only its
# hooks, and needs nothing but libc: the compiler's unwinder is linked in privately.
#   -O2 and sibling calls keep the hooks that only pass a call on out of the program's stacks.
#   -fno-builtin stops the compiler from turning one allocation function into another, which would recurse.
#   -z now, since lazy binding inside malloc or a signal handler is not safe.
PRELOAD_LIBRARY := $(BUILD)/lib/libflamepipe-preload.so
PRELOAD_OBJECTS := $(call objects,$(sort $(wildcard collect/preload/*.c collect/preload/*/*.c)))
HOST_ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
HOST_ARCH_OBJECTS := $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(wildcard formats/core/arch/$(HOST_ARCH)*.c))
without_instruments = $(filter-out -fsanitize% -fno-sanitize% -flto% --coverage -fprofile% -static%,$(1))
PRELOAD_FLAGS = $(call without_instruments,$(CFLAGS) $(VARIANT_FLAGS)) -pthread -O2 -foptimize-sibling-calls -fPIC \
    -fvisibility=hidden -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-builtin-malloc -fno-builtin-calloc

ifneq ($(filter x86_64 aarch64,$(HOST_ARCH)),)
PRODUCTS += $(PRELOAD_LIBRARY)
endif

$(PRELOAD_OBJECTS): $(BUILD)/obj/%.o: %.c
$(HOST_ARCH_OBJECTS): $(BUILD)/obj/pic/%.o: %.c
$(PRELOAD_OBJECTS) $(HOST_ARCH_OBJECTS): | check-libraries
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(CC) $(SOURCE_FLAGS) $(PRELOAD_FLAGS) -MMD -MP -c $< -o $@

$(PRELOAD_LIBRARY): $(PRELOAD_OBJECTS) $(HOST_ARCH_OBJECTS)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(CC) -shared -static-libgcc $(PRELOAD_FLAGS) -Wl,--as-needed,-z,now,-z,defs,-z,nodelete \
	    $(call without_instruments,$(LDFLAGS)) $^ -ldl -o $@

$(BUILD)/unit/preload/tables_test: $(patsubst %,$(BUILD)/obj/collect/preload/%.o,\
    core/ranges core/raw heap/blocks heap/sampler heap/stacks)
