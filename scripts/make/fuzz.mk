# SPDX-License-Identifier: GPL-2.0-only
# make fuzz builds build/fuzz/fuzzer with clang's libFuzzer, ASan and UBSan. scripts/fuzz runs it.
SOURCES += tests/fuzz/recordings.c tests/fuzz/targets.c
FUZZ_CC ?= clang
FUZZ_SOURCES := $(wildcard builtin/*.c tests/fuzz/*.c) $(UTIL_SOURCES)

.PHONY: fuzz
fuzz:
	$(Q)$(MAKE) -f Makefile.perf SANITIZE=fuzz CC=$(FUZZ_CC) build/fuzz/fuzzer

ifeq ($(SANITIZE),fuzz)
SANITIZE_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

build/fuzz/fuzzer: $(patsubst %.c,$(O)/%.o,$(filter-out builtin/builtin-test.c,$(FUZZ_SOURCES)))
	$(Q)echo "  LINK    $@"
	$(Q)$(CC) $(PERF_LDFLAGS) $(SANITIZE_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)
endif
