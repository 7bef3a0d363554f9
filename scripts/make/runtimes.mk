# SPDX-License-Identifier: GPL-2.0-only
# What runs inside the recorded programs, and so never under a sanitizer.
JIT_GUARD := $(RESOURCE_DIR)/libliveperf-guard.so
BUILT_RESOURCES += $(JIT_GUARD)

# It is linked against an empty C library, so that it needs one but no version of any symbol.
$(JIT_GUARD): $(wildcard runtimes/guard/*) util/format/jit-guard.h
	$(Q)echo "  CC      runtimes/guard"
	$(Q)mkdir -p $(@D) $(O)
	$(Q)$(CC) -shared -nostdlib -Wl,-soname,libc.so.6 -x c /dev/null -o $(O)/empty-libc.so
	$(Q)$(CC) -D_GNU_SOURCE -Iutil $(CPPFLAGS) $(PERF_CFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE \
		-shared -fPIC -fvisibility=hidden -nostdlib $(LDFLAGS) -Wl,-z,undefs,--no-as-needed \
		-o $(UNFINISHED) $(filter %.c,$^) $(O)/empty-libc.so
	$(Q)mv $(UNFINISHED) $@

# The JVM agent is built where there is a JDK.
JDK_INCLUDE ?= $(patsubst %/jvmticmlr.h,%,$(firstword \
	$(wildcard $(JAVA_HOME)/include/jvmticmlr.h /usr/lib/jvm/*/include/jvmticmlr.h)))
JVM_AGENT := $(RESOURCE_DIR)/libliveperf-jvmti.so
JVM_AGENT_USE := lines and inlined methods of Java

ifneq ($(if $(NO_JVMTI),,$(JDK_INCLUDE)),)
JDK_CPPFLAGS := -isystem $(JDK_INCLUDE) -isystem $(JDK_INCLUDE)/linux
LINT_CPPFLAGS += $(JDK_CPPFLAGS)
$(call optional_file,$(JVM_AGENT),$(JVM_AGENT_USE))

$(JVM_AGENT): runtimes/jvm/agent.c util/format/jitdump-inlines.h util/base/types.h
	$(Q)echo "  CC      $<"
	$(Q)mkdir -p $(@D)
	$(Q)$(call attempt,$(CC) -D_GNU_SOURCE -Iutil $(JDK_CPPFLAGS) $(CPPFLAGS) $(PERF_CFLAGS) \
		$(CFLAGS) -shared -fPIC $(LDFLAGS) -o $(UNFINISHED) $<)
else
$(call leave_out,JVMTI,$(JVM_AGENT_USE),default-jdk-headless,$(JVM_AGENT))
endif
