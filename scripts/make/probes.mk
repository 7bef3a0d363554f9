# SPDX-License-Identifier: GPL-2.0-only
# Probes: the object behind record --off-cpu, and the optional compiler module. Each is built only
# where its tools are. libbpf is loaded when first needed.
BPF_CLANG ?= clang
LLVM_CONFIG ?= llvm-config-14
LLVM_PREFIX := $(shell $(LLVM_CONFIG) --prefix 2>/dev/null)
OFF_CPU_OBJECT := $(RESOURCE_DIR)/off-cpu.bpf.o
CLANG_MODULE := $(RESOURCE_DIR)/liveperf-clang.so
CLANG_MODULE_USE := compiling probes within the process

ifneq ($(shell command -v $(BPF_CLANG)),)
$(call optional_file,$(OFF_CPU_OBJECT),record --off-cpu)
else
$(call leave_out,BPF_CLANG,record --off-cpu,clang,$(OFF_CPU_OBJECT))
endif
ifneq ($(if $(NO_LIBCLANG),,$(wildcard $(LLVM_PREFIX)/include/clang/CodeGen/CodeGenAction.h)),)
$(call optional_file,$(CLANG_MODULE),$(CLANG_MODULE_USE))
else
$(call leave_out,LIBCLANG,$(CLANG_MODULE_USE),libclang-dev and llvm-dev,$(CLANG_MODULE))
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

# The kernel's and libbpf's headers are those that CC sees, which may be another machine's.
CC_INCLUDE_DIRS = $(shell $(CC) $(CPPFLAGS) -E -v -x c /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|\1|p')

$(OFF_CPU_OBJECT): util/record/bpf/off-cpu.bpf.c util/record/bpf/off-cpu.h \
		scripts/probes/include/liveperf-tasks.h
	$(Q)echo "  CLANG   $<"
	$(Q)mkdir -p $(@D)
	$(Q)$(call attempt,$(BPF_CLANG) -target bpf -O2 -g -Wall -Iutil -Iscripts/probes/include \
		-nostdlibinc $(CC_INCLUDE_DIRS:%=-idirafter %) -c -o $(UNFINISHED) $<)

$(CLANG_MODULE): $(wildcard util/record/clang/*)
	$(Q)echo "  MODULE  $@"
	$(Q)mkdir -p $(@D)
	$(Q)$(call attempt,$(CC) -O1 -fPIC -Wall -Iutil -isystem $(LLVM_PREFIX)/include -c -o $@.o \
		util/record/clang/jit.c && \
		$(CXX) -std=c++17 -fPIC -fno-rtti -Wall -shared -Iutil -isystem $(LLVM_PREFIX)/include \
		-DCLANG_PROGRAM='"$(LLVM_PREFIX)/bin/clang"' -o $(UNFINISHED) util/record/clang/shim.cpp \
		$@.o $(LLVM_LINK))

INSTALL_TARGETS += install-probes
.PHONY: install-probes
install-probes:
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes' scripts/probes/*.c
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes/include' \
		scripts/probes/include/*.h
