# SPDX-License-Identifier: GPL-2.0-only
# The two programs that hold the fuzz targets. Neither is installed.
#   make fuzz     builds build/fuzz/fuzzer with clang's libFuzzer, ASan and UBSan; scripts/fuzz runs it
#   make replay   builds $(O)/replay, and runs the corpus through it; SANITIZE=address applies
FUZZ_CC ?= clang
FUZZ_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard tests/fuzz/*.c))
FUZZED_OBJECTS := $(filter-out $(O)/perf.o $(O)/builtin/builtin-test.o $(O)/tests/%,$(OBJECTS)) \
	$(filter-out %/main.o %/replay.o,$(FUZZ_OBJECTS))
link_fuzzed = $(CC) $(PERF_LDFLAGS) $(SANITIZE_FLAGS) $(1) $(LDFLAGS) -o $@ $^ \
	$(filter-out $(LEFT_OUT_LIBS),$(LIBS))

.PHONY: fuzz replay
fuzz:
	$(Q)$(MAKE) -f Makefile.perf SANITIZE=fuzz CC=$(FUZZ_CC) build/fuzz/fuzzer

ifeq ($(SANITIZE),fuzz)
SANITIZE_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

build/fuzz/fuzzer: $(FUZZED_OBJECTS) $(O)/tests/fuzz/main.o
	$(Q)echo "  LINK    $@"
	$(Q)$(call link_fuzzed,-fsanitize=fuzzer)
endif

replay: $(O)/replay
	$(Q)$< tests/fuzz/corpus

$(O)/replay: $(FUZZED_OBJECTS) $(O)/tests/fuzz/replay.o
	$(Q)echo "  LINK    $@"
	$(Q)$(call link_fuzzed)

$(FUZZ_OBJECTS): $(O)/left-out
-include $(FUZZ_OBJECTS:.o=.d)
