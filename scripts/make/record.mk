# SPDX-License-Identifier: GPL-2.0-only
LIBS += -lzstd

# The names of the system calls, as the C library's headers have them for this architecture.
PERF_CPPFLAGS += -iquote $(O)/generated
$(O)/util/host/syscall-name.o print-cppflags: $(O)/generated/syscalls.inc
$(O)/generated/syscalls.inc:
	$(Q)mkdir -p $(@D)
	$(Q)echo '#include <sys/syscall.h>' | $(CC) $(CPPFLAGS) -dM -E -o $@.macros -
	$(Q)sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/{ SYS_\1, "\1" },/p' $@.macros | sort >$@.tmp
	$(Q)mv $@.tmp $@
