# SPDX-License-Identifier: GPL-2.0-only
# Source maps are JSON, and may be in base64, which libresolv decodes.
LIBS += -ljansson -lresolv

# What runs inside the recorded programs, and so never under a sanitizer.
JIT_GUARD := $(RESOURCE_DIR)/libliveperf-guard.so
NUMBA_COLLECTOR := $(RESOURCE_DIR)/libliveperf-numba.so
BUILT_RESOURCES += $(JIT_GUARD) $(NUMBA_COLLECTOR)

# All are linked against an empty C library, so that they need one but no version of any symbol.
$(O)/empty-libc.so:
	$(Q)mkdir -p $(@D) $(RESOURCE_DIR)
	$(Q)$(CC) -shared -nostdlib -Wl,-soname,libc.so.6 -x c /dev/null -o $@

RUNTIME_HEADERS := util/base/str-list.h util/base/types.h util/format/jit-marker.h \
	util/format/jitdump-inlines.h $(wildcard util/runtime/*.h util/runtime/*/*.h util/runtime/*/inside/*.h)
GUARD_SOURCES := $(wildcard util/runtime/guard/*.c util/runtime/*/inside/guard.c)
link_for_any_libc = $(CC) -D_GNU_SOURCE -iquote util $(1) $(CPPFLAGS) $(PERF_CFLAGS) $(CFLAGS) \
	-U_FORTIFY_SOURCE -shared -fPIC -fvisibility=hidden -nostdlib $(LDFLAGS) \
	-Wl,-z,undefs,--no-as-needed -o $(UNFINISHED) $(filter %.c,$^) $(O)/empty-libc.so

$(JIT_GUARD): $(GUARD_SOURCES) $(RUNTIME_HEADERS) | $(O)/empty-libc.so
	$(Q)echo "  CC      util/runtime/guard"
	$(Q)$(call link_for_any_libc)
	$(Q)mv $(UNFINISHED) $@

$(NUMBA_COLLECTOR): util/runtime/python/inside/collector.c | $(O)/empty-libc.so
	$(Q)echo "  CC      $<"
	$(Q)$(call link_for_any_libc)
	$(Q)mv $(UNFINISHED) $@

# The JVM agent is built where there is a JDK.
JDK_INCLUDE ?= $(patsubst %/jvmticmlr.h,%,$(firstword \
	$(wildcard $(JAVA_HOME)/include/jvmticmlr.h /usr/lib/jvm/*/include/jvmticmlr.h)))
JVM_AGENT := $(RESOURCE_DIR)/libliveperf-jvmti.so
JVM_AGENT_USE := the agent for a JVM that is not read from outside

ifneq ($(if $(NO_JVMTI),,$(JDK_INCLUDE)),)
JDK_CPPFLAGS := -isystem $(JDK_INCLUDE) -isystem $(JDK_INCLUDE)/linux
LINT_CPPFLAGS += $(JDK_CPPFLAGS)
$(call optional_file,$(JVM_AGENT),$(JVM_AGENT_USE))

$(JVM_AGENT): util/runtime/jvm/inside/agent.c $(RUNTIME_HEADERS) | $(O)/empty-libc.so
	$(Q)echo "  CC      $<"
	$(Q)$(call attempt,$(call link_for_any_libc,$(JDK_CPPFLAGS)))
else
$(call leave_out,JVMTI,$(JVM_AGENT_USE),default-jdk-headless,$(JVM_AGENT))
endif
