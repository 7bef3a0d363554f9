// SPDX-License-Identifier: GPL-2.0-only
/* Hooks are linked by LLVM's ORC, against whatever the process has loaded. They stay for good. */
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include "bpf/clang/module.h"

/* The first error says which symbols are missing; the lookup only says that it failed. */
static void keep_first(void *first, LLVMErrorRef error)
{
	if (*(char **)first)
		LLVMConsumeError(error);
	else
		*(char **)first = LLVMGetErrorMessage(error);
}

const char *liveperf_jit_link(const void *object, size_t size, const char *const *names,
			      void **addresses, size_t nr)
{
	LLVMOrcDefinitionGeneratorRef process;
	static char *cause;
	LLVMOrcLLJITRef jit;
	LLVMErrorRef error;

	LLVMInitializeNativeTarget();
	LLVMInitializeNativeAsmPrinter();
	error = LLVMOrcCreateLLJIT(&jit, NULL);
	if (!error)
		error = LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, 0, NULL,
									     NULL);
	if (error)
		return LLVMGetErrorMessage(error);
	LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), keep_first,
						&cause);
	LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), process);
	error = LLVMOrcLLJITAddObjectFile(
		jit, LLVMOrcLLJITGetMainJITDylib(jit),
		LLVMCreateMemoryBufferWithMemoryRangeCopy(object, size, "hooks"));
	for (size_t i = 0; !error && i < nr; i++) {
		LLVMOrcExecutorAddress address = 0;

		error = LLVMOrcLLJITLookup(jit, &address, names[i]);
		addresses[i] = (void *)address;
	}
	return error ? cause ?: LLVMGetErrorMessage(error) : NULL;
}
