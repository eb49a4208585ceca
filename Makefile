# make           builds build/bin/{collect,fold,render}
# make demo      profiles a sample program
# make check     the quick tests; installs nothing
# make test      installs a few packages, and runs every test that needs no more
# make test-all  make test, and then sanitizers, the browser, other languages and peers
# make lint      formatter, linters and type checks
# make static    builds build/static/collect, one file for any container
# make install   honours PREFIX and DESTDIR; uninstall, dist and deb are there too

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

COLLECT_PACKAGES := libzstd libelf
FORMATS_PACKAGES := zlib libzstd jansson libxml-2.0 libprotobuf-c libxxhash
FOLD_PACKAGES := $(FORMATS_PACKAGES) libelf libdw liblzma
RENDER_PACKAGES := $(FORMATS_PACKAGES) cairo libelf capstone libpcre2-8
ALL_PACKAGES := $(sort $(COLLECT_PACKAGES) $(FOLD_PACKAGES) $(RENDER_PACKAGES))
libs = $(shell $(PKG_CONFIG) --libs $(1))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Wundef
# Expanded late, since `make test` may install the packages first. -isystem keeps their warnings out.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
    $$(patsubst -I%,-isystem %,$$(shell $(PKG_CONFIG) --cflags $(ALL_PACKAGES) 2>/dev/null)))$(PACKAGE_CFLAGS)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -iquote . -iquote $(BUILD)/gen $(PACKAGE_CFLAGS) $(WARNINGS) $(CPPFLAGS)
# VARIANT_FLAGS is for sanitizers and -Werror.
COMPILE = $(CC) $(SOURCE_FLAGS) -pthread -ffunction-sections -fdata-sections $(CFLAGS) $(VARIANT_FLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(VARIANT_FLAGS) -Wl,--as-needed -Wl,--gc-sections $(LDFLAGS)

sources = $(sort $(shell find $(1) -name '*.c' -not -path 'collect/preload/*' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
TOOLS := $(patsubst %/main.c,%,$(wildcard collect/main.c fold/main.c render/main.c))

FORMATS_OBJECTS := $(call objects,$(call sources,formats))
COLLECT_OBJECTS := $(call objects,$(filter-out collect/main.c,$(call sources,collect)))
FOLD_OBJECTS := $(call objects,$(filter-out fold/main.c,$(call sources,fold)))
RENDER_OBJECTS := $(call objects,$(filter-out render/main.c,$(call sources,render)))
PRODUCTS := $(TOOLS:%=$(BUILD)/bin/%)
GENERATED :=

# A folder's own rules: they may add to PRODUCTS, GENERATED and the object lists.
include $(sort $(shell find collect fold render formats -name '*.mk' 2>/dev/null))

.PHONY: all clean FORCE check-libraries
all: $(PRODUCTS)

check-libraries:
	@PKG_CONFIG='$(PKG_CONFIG)' CC='$(CC)' .ci/packages check $(ALL_PACKAGES)

$(BUILD)/obj/%.o: %.c | check-libraries $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/obj/formats.a: $(FORMATS_OBJECTS)
$(BUILD)/obj/collect.a: $(COLLECT_OBJECTS)
$(BUILD)/obj/fold.a: $(FOLD_OBJECTS)
$(BUILD)/obj/render.a: $(RENDER_OBJECTS)
$(BUILD)/obj/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/collect: LIBS = $(call libs,$(COLLECT_PACKAGES)) -lm
$(BUILD)/bin/fold: LIBS = $(call libs,$(FOLD_PACKAGES)) -liberty -ldl -lm
$(BUILD)/bin/render: LIBS = $(call libs,$(RENDER_PACKAGES)) -liberty -lm
$(BUILD)/bin/%: $(BUILD)/obj/%/main.o $(BUILD)/obj/%.a $(BUILD)/obj/formats.a
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBS) -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard .ci/*.mk .packaging/*.mk tests/*.mk tests/*/*.mk samples/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
