# SPDX-License-Identifier: GPL-2.0-only
# make install, uninstall, man, deb, portable and dist. A fragment in scripts/make adds what it builds
# to BUILT_RESOURCES, or a target of its own to INSTALL_TARGETS.
prefix ?= /usr/local
ASCIIDOCTOR ?= asciidoctor

# The program finds its resources at ../lib/liveperf, so only the prefix can be chosen.
DEST := $(DESTDIR)$(prefix)
RESOURCES := util/runtime/php/ini bench tests/shell tests/workloads
MAN_SOURCES := Documentation/perf.txt $(wildcard Documentation/perf-*.txt)
MAN_PAGES := $(MAN_SOURCES:Documentation/%.txt=build/man/live%.1)
UNIT := lib/systemd/system/liveperf-agent.service
DIST := liveperf-$(VERSION)

.PHONY: man install install-program install-docs install-unit uninstall deb portable dist

man: build/man/liveperf.1

# One run for all the pages, since starting asciidoctor is what takes the time.
build/man/liveperf.1: $(wildcard Documentation/*.txt)
	$(Q)echo "  MAN     build/man"
	$(Q)rm -rf build/man && mkdir -p build/man/source
	$(Q)for page in $(notdir $^); do \
		sed -E -e '1,2s/^(perf|=)/\1\1/;1s/^perfperf/liveperf/;2s/^==/=====/' \
			-e 's/^perf(-[a-z-]+)? - /live&/' -e 's/(linkperf:|\<)perf-([a-z-]+)(\(1\)|\[1\])/liveperf-\2(1)/g' \
			Documentation/$$page >build/man/source/$$page; \
	done
	$(Q)$(ASCIIDOCTOR) -b manpage -a compat-mode -a reproducible -a mansource="liveperf $(VERSION)" \
		-a manmanual="liveperf Manual" -D build/man $(MAN_SOURCES:Documentation/%=build/man/source/%)

install: install-program install-docs install-unit $(INSTALL_TARGETS)

install-program: all
	$(Q)echo "  INSTALL $(DEST)/bin/liveperf"
	$(Q)install -D -m 755 $(PERF) '$(DEST)/bin/liveperf'
	$(Q)ln -sf liveperf '$(DEST)/bin/perf-live'
	$(Q)install -d '$(DEST)/lib/liveperf'
	$(Q)tar -c --mode=u+rw,go=rX $(RESOURCES) | tar -xp --no-same-owner -C '$(DEST)/lib/liveperf'
	$(Q)for file in $(BUILT_RESOURCES); do \
		[ ! -e $$file ] || install -m 644 -t '$(DEST)/lib/liveperf' $$file || exit; \
	done
	$(Q)install -D -m 644 scripts/completion.bash '$(DEST)/share/bash-completion/completions/liveperf'

HAVE_ASCIIDOCTOR := $(shell command -v $(ASCIIDOCTOR))
install-docs: $(if $(HAVE_ASCIIDOCTOR),man)
	$(Q)install -D -m 644 -t '$(DEST)/share/doc/liveperf' COPYING $(wildcard README* Documentation/*.txt)
ifeq ($(HAVE_ASCIIDOCTOR),)
	$(Q)echo "  no man pages are installed, since $(ASCIIDOCTOR) is missing"
else
	$(Q)install -D -m 644 -t '$(DEST)/share/man/man1' $(MAN_PAGES)
endif

install-unit:
	$(Q)sed 's|@prefix@|$(prefix)|' scripts/liveperf-agent.service.in | install -D -m 644 /dev/stdin '$(DEST)/$(UNIT)'

uninstall:
	$(Q)cd '$(DEST)' && rm -rf bin/liveperf bin/perf-live lib/liveperf $(UNIT) share/doc/liveperf \
		share/bash-completion/completions/liveperf share/man/man1/liveperf.1 share/man/man1/liveperf-*.1

deb: all
	$(Q)rm -rf build/deb
	$(Q)$(MAKE) -f Makefile.perf install prefix=/usr DESTDIR=build/deb/root
	$(Q)scripts/make-deb $(VERSION) build/deb build $(if $(USABLE_LLVM_CONFIG),$(call llvm,--version))

portable:
	+$(Q)scripts/make-portable $(VERSION) $(ARCH)

# The archive's libraries, relative to the program. Unlike a RUNPATH, an RPATH also serves for what
# they need in turn; and unlike LD_LIBRARY_PATH, no other program inherits it.
ifeq ($(origin RPATH),command line)
PERF_LDFLAGS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/$(RPATH)'
endif

dist:
	$(Q)mkdir -p build
	$(Q)git archive --prefix=$(DIST)/ -o build/$(DIST).tar.gz HEAD
	$(Q)echo "  DIST    build/$(DIST).tar.gz"
