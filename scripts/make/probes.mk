# SPDX-License-Identifier: GPL-2.0-only
# Probes: the objects behind record --off-cpu and the walkers, and the optional compiler module. Each
# is built only where its tools are.
LIBS += -lbpf

BPF_CLANG ?= $(firstword $(shell command -v clang || ls -rv /usr/lib/llvm-*/bin/clang 2>/dev/null))
OFF_CPU_OBJECT := $(RESOURCE_DIR)/off-cpu.bpf.o
WALK_OBJECT := $(RESOURCE_DIR)/walk.bpf.o
WALKER_OBJECTS := $(patsubst util/runtime/%/walker.c,$(RESOURCE_DIR)/walker-%.bpf.o,$(wildcard util/runtime/*/walker.c))
WALK_USE := reading interpreters with BPF
BPF_OBJECTS := $(OFF_CPU_OBJECT) $(WALK_OBJECT) $(WALKER_OBJECTS)
CLANG_MODULE := $(RESOURCE_DIR)/liveperf-clang.so
CLANG_MODULE_USE := compiling probes within the process

# The system's default LLVM, or else its newest: the first, from 14 on, that has clang's headers.
LLVM_CONFIG ?= llvm-config $(shell ls -rv /usr/lib/llvm-*/bin/llvm-config /usr/bin/llvm-config-* 2>/dev/null)
USABLE_LLVM_CONFIG := $(if $(NO_LIBCLANG),,$(shell for config in $(LLVM_CONFIG); do \
	version=$$($$config --version) && [ $${version%%.*} -ge 14 ] && \
	[ -e "$$($$config --includedir)/clang/CodeGen/CodeGenAction.h" ] && echo $$config && break; \
	done 2>/dev/null))

ifneq ($(filter PROBES,$(LEFT_OUT)),)
STALE_FILES += $(BPF_OBJECTS) $(CLANG_MODULE)
else
ifneq ($(if $(NO_BPF_SKEL),,$(shell command -v '$(BPF_CLANG)')),)
$(call optional_file,$(OFF_CPU_OBJECT),record --off-cpu)
$(foreach object,$(WALK_OBJECT) $(WALKER_OBJECTS),$(call optional_file,$(object),$(WALK_USE)))
else
$(call leave_out,BPF_SKEL,record --off-cpu and $(WALK_USE),clang,$(BPF_OBJECTS))
endif
ifneq ($(and $(USABLE_LLVM_CONFIG),$(shell command -v $(firstword $(CXX)))),)
$(call optional_file,$(CLANG_MODULE),$(CLANG_MODULE_USE))
else
$(call leave_out,LIBCLANG,$(CLANG_MODULE_USE),g++ with libclang-dev and llvm-dev 14 or later,$(CLANG_MODULE))
endif
endif

# The kernel's and libbpf's headers are those that CC sees, which may be another machine's.
CC_INCLUDE_DIRS = $(shell $(CC) $(CPPFLAGS) -E -v -x c /dev/null 2>&1 | sed -n 's|^ \([^ ]*\)$$|\1|p')

# compile_bpf FLAGS: a recipe
define compile_bpf
$(Q)echo "  CLANG   $@"
$(Q)mkdir -p $(@D)
$(Q)$(call attempt,$(BPF_CLANG) -target bpf -O2 -g -Wall -iquote util $(1) \
	-nostdlibinc $(CC_INCLUDE_DIRS:%=-idirafter %) -c -o $(UNFINISHED) $<)
endef

$(OFF_CPU_OBJECT): util/bpf/progs/off-cpu.bpf.c util/bpf/progs/off-cpu.h \
		scripts/probes/include/liveperf-tasks.h
	$(call compile_bpf,-Iscripts/probes/include)

WALK_HEADERS := $(wildcard util/bpf/progs/walk-*.h) util/runtime/walk/walk.h util/runtime/table.h

$(WALK_OBJECT): util/bpf/progs/walk.bpf.c $(WALK_HEADERS)
	$(call compile_bpf,-Wno-undefined-internal -DTARGET_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

$(RESOURCE_DIR)/walker-%.bpf.o: util/bpf/progs/walker.bpf.c util/runtime/%/walker.c \
		util/runtime/%/layout.h $(WALK_HEADERS)
	$(call compile_bpf,-mcpu=v3 -DWALKER=$* -DWALKER_SOURCE='"runtime/$*/walker.c"')

llvm = $(shell $(USABLE_LLVM_CONFIG) $(1) 2>/dev/null)
LLVM_LIBDIR = $(call llvm,--libdir)
MODULE_FLAGS = -fPIC -Wall -iquote util -isystem $(call llvm,--includedir)

# Linked into the module, LLVM loads sooner: no symbol is looked up, and no target or library is
# there that a probe cannot use. Of the system libraries that LLVM names, most are not needed, so
# they need not be installed. Where this fails, the module is linked to the shared libraries.
# Without --no-relax, ld 2.40 turns a push in the archives of a newer assembler into a jump.
LLVM_ARCHIVES = $(wildcard $(addprefix $(LLVM_LIBDIR)/,libclang[A-Z]*.a libLLVM*.a))
LLVM_SYSTEM_LIBS = $(foreach library,$(call llvm,--link-static --system-libs),$(shell \
	$(CXX) -shared -o /dev/null -L$(LLVM_LIBDIR) $(library) 2>/dev/null && echo $(library)))
LLVM_LINK_STATIC = -s -Wl,--gc-sections,--exclude-libs,ALL,--as-needed,-z,pack-relative-relocs \
	-Wl,--no-relax,--start-group $(LLVM_ARCHIVES) -Wl,--end-group $(LLVM_SYSTEM_LIBS)
LLVM_LINK_SHARED = $(firstword $(wildcard $(LLVM_LIBDIR)/libclang-cpp.so*) -lclang-cpp) \
	$(call llvm,--link-shared --libs)
link_module = $(CXX) -shared -o $(UNFINISHED) $(UNFINISHED).shim.o $(UNFINISHED).jit.o \
	-L$(LLVM_LIBDIR) -Wl,-z,defs,-rpath,$(LLVM_LIBDIR) $(1)

$(RESOURCE_DIR)/llvm-choice: FORCE
	$(Q)$(call note_choice,$(LLVM_LIBDIR) $(call llvm,--version) $(LLVM_SHARED))

$(CLANG_MODULE): $(wildcard util/bpf/clang/*) $(RESOURCE_DIR)/llvm-choice
	$(Q)echo "  MODULE  $@, with LLVM $(call llvm,--version)"
	$(Q)$(call attempt,$(CC) -O1 $(MODULE_FLAGS) -c -o $(UNFINISHED).jit.o util/bpf/clang/jit.c && \
		$(CXX) -std=c++17 -fno-rtti $(MODULE_FLAGS) -DCLANG_PROGRAM='"$(call llvm,--bindir)/clang"' \
			-c -o $(UNFINISHED).shim.o util/bpf/clang/shim.cpp && \
		{ $(if $(LLVM_SHARED),,$(call link_module,$(LLVM_LINK_STATIC)) 2>$@.static.log ||) \
			$(call link_module,$(LLVM_LINK_SHARED)); })
	$(Q)rm -f $(UNFINISHED).jit.o $(UNFINISHED).shim.o

INSTALL_TARGETS += install-probes
.PHONY: install-probes
install-probes:
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes' scripts/probes/*.c
	$(Q)install -D -m 644 -t '$(DEST)/lib/liveperf/scripts/probes/include' \
		scripts/probes/include/*.h
