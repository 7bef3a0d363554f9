# SPDX-License-Identifier: GPL-2.0-only
# Libraries that can be left out: by NO_LIBXXX=1, or because their header is missing or old. Their
# sources go too, and a file of the same name in a without/ directory beside one takes its place.

# optional NAME,HEADER [CONDITION],DEBIAN PACKAGE,WHAT IS LOST[,SOURCES[,LINKER FLAGS]]
define optional
ifeq ($$(if $$(NO_$(1)),,$$(call has_header,$(strip $(2)))),)
LEFT_OUT += $(1)
LEFT_OUT_SOURCES += $(5)
LEFT_OUT_LIBS += $(6)
$$(call leave_out,$(1),$(strip $(4)),$(strip $(3)))
endif
endef

# Any libbpf can ask the kernel about its programs, but probes need a recent one.
$(eval $(call optional,LIBBPF,bpf/bpf.h,libbpf-dev,the code of BPF programs,util/bpf/bpf-query.c,-lbpf))
NO_PROBES ?= $(NO_LIBBPF)
PROBE_SOURCES := tests/probe.c tests/bpf-walkers.c $(wildcard util/bpf/probe*.c) \
	util/bpf/kernel-types.c util/bpf/walkers.c \
	$(addprefix util/record/stages/,off-cpu.c probes.c probe-setup.c)
$(eval $(call optional,PROBES,bpf/libbpf_version.h LIBBPF_MAJOR_VERSION*100+LIBBPF_MINOR_VERSION>=101, \
	libbpf-dev 1.1 or later,probes and record --off-cpu,$(PROBE_SOURCES)))
$(eval $(call optional,LIBCAPSTONE,capstone/capstone.h CS_API_MAJOR>=4,libcapstone-dev, \
	disassembly in annotate,util/object/disasm.c))
$(eval $(call optional,LIBCURL,curl/curl.h LIBCURL_VERSION_NUM>=0x074200,libcurl4-openssl-dev, \
	sending profiles from the agent,util/agent/http.c))
$(eval $(call optional,LIBDEBUGINFOD,elfutils/debuginfod.h,libdebuginfod-dev, \
	--debuginfod,util/object/debuginfod.c))
$(eval $(call optional,LIBLZMA,lzma.h,liblzma-dev,MiniDebugInfo and modules in xz,,-llzma))
$(eval $(call optional,LIBPFM4,perfmon/pfmlib_perf_event.h,libpfm4-dev, \
	the event names of CPU vendors))
$(eval $(call optional,LIBTRACEEVENT,traceevent/event-parse.h sizeof(&tep_print_field_content), \
	a recent libtraceevent-dev,the fields of tracepoints in script, \
	util/format/tracing-data.c,-ltraceevent))
$(eval $(call optional,LIBUNWIND,libunwind.h,libunwind-dev,--unwinder libunwind))
$(eval $(call optional,NCURSES,ncurses.h,libncurses-dev, \
	the terminal browser,util/output/tui/screen.c))

PERF_CPPFLAGS += $(LEFT_OUT:%=-DNO_%)
SOURCES := $(filter-out $(LEFT_OUT_SOURCES),$(SOURCES)) \
	$(wildcard $(foreach source,$(LEFT_OUT_SOURCES),$(dir $(source))without/$(notdir $(source))))

# Any source may ask for NO_LIBXXX, so all are compiled again when the choice changes.
$(O)/left-out: FORCE
	$(Q)$(call note_choice,$(LEFT_OUT))
$(SOURCES:%.c=$(O)/%.o): $(O)/left-out
.PHONY: FORCE
