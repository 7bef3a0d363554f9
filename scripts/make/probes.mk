# Probes: the object behind record --off-cpu, and the optional compiler module. Each is built only
# where its tools are. libbpf is loaded when first needed.
BPF_CLANG ?= clang
LLVM_CONFIG ?= llvm-config-14
LLVM_PREFIX := $(shell $(LLVM_CONFIG) --prefix 2>/dev/null)
PROBE_FILES :=

ifneq ($(shell command -v $(BPF_CLANG)),)
PROBE_FILES += build/release/off-cpu.bpf.o
endif
ifneq ($(wildcard $(LLVM_PREFIX)/include/clang/CodeGen/CodeGenAction.h),)
PROBE_FILES += build/release/liveperf-clang.so
endif

# Linked into the module, LLVM loads sooner: no symbol is looked up, and no target or
# library is there that a probe cannot use.
LLVM_ARCHIVES := $(wildcard $(LLVM_PREFIX)/lib/libclang[A-Z]*.a $(LLVM_PREFIX)/lib/libLLVM*.a)
ifeq ($(if $(LLVM_SHARED),,$(words $(filter %/libclangCodeGen.a %/libLLVMCore.a,$(LLVM_ARCHIVES)))),2)
LLVM_LINK := -DLLVM_STATIC -s -Wl,--gc-sections,--exclude-libs,ALL,--as-needed,-z,defs \
	-Wl,-z,pack-relative-relocs,--start-group $(LLVM_ARCHIVES) -Wl,--end-group -lz -l:libtinfo.so.6
else
LLVM_LINK := -L$(LLVM_PREFIX)/lib -lclang-cpp -lLLVM
endif

all: $(PROBE_FILES)

build/release/off-cpu.bpf.o: util/record/bpf/off-cpu.bpf.c util/record/bpf/off-cpu.h \
		scripts/probes/include/liveperf-tasks.h
	$(Q)echo "  CLANG   $<"
	$(Q)mkdir -p $(@D)
	$(Q)$(BPF_CLANG) -target bpf -O2 -g -Wall -Iutil -Iscripts/probes/include \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<

build/release/liveperf-clang.so: $(wildcard util/record/clang/*)
	$(Q)echo "  MODULE  $@"
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -O1 -fPIC -Wall -Iutil -isystem $(LLVM_PREFIX)/include -c -o $@.o util/record/clang/jit.c
	$(Q)$(CXX) -std=c++17 -fPIC -fno-rtti -Wall -shared -Iutil -isystem $(LLVM_PREFIX)/include \
		-DCLANG_PROGRAM='"$(LLVM_PREFIX)/bin/clang"' -o $@ util/record/clang/shim.cpp $@.o \
		$(LLVM_LINK)

INSTALL_TARGETS += install-probes
.PHONY: install-probes
install-probes: $(PROBE_FILES)
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes' scripts/probes/*.c
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes/include' \
		scripts/probes/include/*.h
	$(Q)$(if $(PROBE_FILES),install -m 644 -t '$(DEST)/lib/liveperf' $(PROBE_FILES))
