# SPDX-License-Identifier: GPL-2.0-only
# Libraries that can be left out: by NO_LIBXXX=1, or because their header is not installed. A file
# in a without/ directory then takes the place of the one of its name above it.

# optional NAME,HEADER,DEBIAN PACKAGE,WHAT IS LOST[,SOURCES[,LINKER FLAGS]]
define optional
ifeq ($$(if $$(NO_$(1)),,$$(call has_header,$(strip $(2)))),)
LEFT_OUT += $(1)
LEFT_OUT_SOURCES += $(5)
LEFT_OUT_LIBS += $(6)
$$(call leave_out,$(1),$(strip $(4)),$(strip $(3)))
endif
endef

$(eval $(call optional,LIBCAPSTONE,capstone/capstone.h,libcapstone-dev, \
	disassembly in annotate,util/object/disasm.c))
$(eval $(call optional,LIBDEBUGINFOD,elfutils/debuginfod.h,libdebuginfod-dev, \
	--debuginfod,util/object/debuginfod.c))
$(eval $(call optional,LIBLZMA,lzma.h,liblzma-dev,MiniDebugInfo and modules in xz))
$(eval $(call optional,LIBPFM4,perfmon/pfmlib_perf_event.h,libpfm4-dev, \
	the event names of CPU vendors))
$(eval $(call optional,LIBTRACEEVENT,traceevent/event-parse.h,libtraceevent-dev, \
	the fields of tracepoints in script,util/format/tracing-data.c,-ltraceevent))
$(eval $(call optional,LIBUNWIND,libunwind.h,libunwind-dev,--unwinder libunwind))

PERF_CPPFLAGS += $(LEFT_OUT:%=-DNO_%)
SOURCES := $(filter-out $(LEFT_OUT_SOURCES),$(SOURCES)) \
	$(foreach source,$(LEFT_OUT_SOURCES),$(dir $(source))without/$(notdir $(source)))

# What depends on the choice is made again when that changes.
$(O)/left-out: FORCE
	$(Q)mkdir -p $(@D)
	$(Q)echo '$(LEFT_OUT)' | cmp -s - $@ || echo '$(LEFT_OUT)' >$@
$(addprefix $(O)/,builtin/builtin-version.o util/object/decompress.o \
	util/record/vendor-events.o util/unwind/step-libunwind.o): $(O)/left-out
.PHONY: FORCE
