PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*FLAMEPIPE_VERSION "\(.*\)"/\1/p' formats/core/version.h)
TOOL_PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)
MAN_PAGES := $(TOOLS:%=$(BUILD)/share/flamepipe-%.1) .packaging/flamepipe.1
root = $(DESTDIR)$(PREFIX)

$(BUILD)/share/flamepipe-%.1: $(BUILD)/bin/%
	@mkdir -p $(@D)
	@$< --help-as man > $@

$(BUILD)/share/completion.%: .packaging/completion.% $(TOOL_PROGRAMS)
	@mkdir -p $(@D)
	@set -e; { [ $* = bash ] || echo '#compdef flamepipe'; \
	    for tool in $(TOOL_PROGRAMS); do $$tool --help-as $*; done; sed 1d $<; } > $@

# Made with the tools, so that `sudo make install` writes nothing into the build folder.
all: $(MAN_PAGES) $(BUILD)/share/completion.bash $(BUILD)/share/completion.zsh

.PHONY: setup install uninstall dist deb
setup:
	@.ci/packages install build

install: all
	install -D -m 755 -t "$(root)/bin" .packaging/flamepipe
	install -D -m 755 -t "$(root)/libexec/flamepipe/bin" $(TOOL_PROGRAMS)
	install -D -m 755 -t "$(root)/libexec/flamepipe" samples/ci/profile-gate.sh
	install -D -m 644 -t "$(root)/libexec/flamepipe/lib" $(BUILD)/lib/libflamepipe-preload.so
	install -D -m 644 -t "$(root)/include" collect/preload/flamepipe.h
	install -D -m 644 -t "$(root)/share/man/man1" $(MAN_PAGES)
	install -D -m 644 $(BUILD)/share/completion.bash "$(root)/share/bash-completion/completions/flamepipe"
	install -D -m 644 $(BUILD)/share/completion.zsh "$(root)/share/zsh/site-functions/_flamepipe"
	install -D -m 644 -t "$(root)/share/doc/flamepipe" README.md
	install -D -m 644 -t "$(root)/share/doc/flamepipe/docs" docs/*.md
	install -D -m 644 -t "$(root)/share/doc/flamepipe/docs/guides" docs/guides/*.md
	install -D -m 644 -t "$(root)/share/doc/flamepipe/docs/reference" docs/reference/*.md
	install -D -m 644 -t "$(root)/share/doc/flamepipe/docs/images" docs/images/*
	install -D -m 644 -t "$(root)/share/doc/flamepipe/samples/ci" samples/ci/*.yml

uninstall:
	rm -rf "$(root)/libexec/flamepipe" "$(root)/share/doc/flamepipe"
	rm -f "$(root)/bin/flamepipe" "$(root)/include/flamepipe.h" \
	    $(foreach page,$(notdir $(MAN_PAGES)),"$(root)/share/man/man1/$(page)") \
	    "$(root)/share/bash-completion/completions/flamepipe" "$(root)/share/zsh/site-functions/_flamepipe"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=flamepipe-$(VERSION)/ -o $(BUILD)/flamepipe-$(VERSION).tar.gz HEAD

deb: all
	@.ci/packages install deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/flamepipe
	@.packaging/make-deb $(BUILD)/deb $(VERSION)
