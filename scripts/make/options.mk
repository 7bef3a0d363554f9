# SPDX-License-Identifier: GPL-2.0-only
# Libraries that can be left out: by NO_LIBXXX=1, or because their header is not installed. A file
# in a without/ directory then takes the place of the one of its name above it.
has_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo y)

# optional NAME,HEADER,SOURCE,LINKER FLAG
define optional
ifeq ($$(if $$(NO_$(1)),,$$(call has_header,$(2))),)
LEFT_OUT += $(1)
LEFT_OUT_SOURCES += $(3)
LEFT_OUT_LIBS += $(4)
endif
endef

$(eval $(call optional,LIBCAPSTONE,capstone/capstone.h,util/object/disasm.c))
$(eval $(call optional,LIBDEBUGINFOD,elfutils/debuginfod.h,util/object/debuginfod.c))
$(eval $(call optional,LIBLZMA,lzma.h))
$(eval $(call optional,LIBTRACEEVENT,traceevent/event-parse.h,util/format/tracing-data.c,-ltraceevent))
$(eval $(call optional,LIBUNWIND,libunwind.h))

PERF_CPPFLAGS += $(LEFT_OUT:%=-DNO_%)
SOURCES := $(filter-out $(LEFT_OUT_SOURCES),$(SOURCES)) \
	$(foreach source,$(LEFT_OUT_SOURCES),$(dir $(source))without/$(notdir $(source)))

# What depends on the choice is made again when that changes.
$(O)/left-out: FORCE
	$(Q)mkdir -p $(@D)
	$(Q)echo '$(LEFT_OUT)' | cmp -s - $@ || echo '$(LEFT_OUT)' >$@
$(addprefix $(O)/,builtin/builtin-version.o util/object/decompress.o util/unwind/step-libunwind.o): $(O)/left-out
.PHONY: FORCE

# With no LLVM to be found, the compiler module is not built.
ifneq ($(NO_LIBCLANG),)
LLVM_CONFIG := false
endif
