# SPDX-License-Identifier: GPL-2.0-only
# The JVM agent is built where there is a JDK. It runs inside the JVM, so never under a sanitizer.
JDK_INCLUDE ?= $(patsubst %/jvmticmlr.h,%,$(firstword \
	$(wildcard $(JAVA_HOME)/include/jvmticmlr.h /usr/lib/jvm/*/include/jvmticmlr.h)))
JVM_AGENT := build/release/libliveperf-jvmti.so

ifneq ($(if $(NO_JVMTI),,$(JDK_INCLUDE)),)
JDK_CPPFLAGS := -isystem $(JDK_INCLUDE) -isystem $(JDK_INCLUDE)/linux
LINT_CPPFLAGS += $(JDK_CPPFLAGS)
BUILT_RESOURCES += $(JVM_AGENT)
all: $(JVM_AGENT)

$(JVM_AGENT): runtimes/jvm/agent.c util/format/jitdump-inlines.h util/base/types.h
	$(Q)echo "  CC      $<"
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -Iutil $(JDK_CPPFLAGS) $(CPPFLAGS) $(PERF_CFLAGS) $(CFLAGS) \
		-shared -fPIC $(LDFLAGS) -o $@.$(notdir $(O)) $<
	$(Q)mv $@.$(notdir $(O)) $@
endif
