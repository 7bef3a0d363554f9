// SPDX-License-Identifier: GPL-2.0-only
/* Clang has no C interface that generates code. */
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/Host.h>
#include <llvm/Support/TargetSelect.h>

extern "C" {
#include "record/clang/module.h"
}

#ifdef LLVM_STATIC
/* Debian's clang calls on this optimizer, which does nothing unless asked and is packaged apart. */
llvm::PassPluginLibraryInfo getPollyPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {} };
}
#endif

int liveperf_clang_main(int argc, const char **argv)
{
	clang::CompilerInstance compiler;

	LLVMInitializeBPFTargetInfo();
	LLVMInitializeBPFTarget();
	LLVMInitializeBPFTargetMC();
	LLVMInitializeBPFAsmPrinter();
	LLVMInitializeBPFAsmParser();
	llvm::InitializeNativeTarget();
	llvm::InitializeNativeTargetAsmPrinter();
	llvm::InitializeNativeTargetAsmParser();

	/* The driver turns the options into the compiler's own, and finds clang's headers. */
	auto diagnostics = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions);
	clang::driver::Driver driver(CLANG_PROGRAM, llvm::sys::getDefaultTargetTriple(),
				     *diagnostics);
	auto *plan = driver.BuildCompilation(llvm::makeArrayRef(argv, argc));

	if (!plan || diagnostics->hasErrorOccurred() || plan->getJobs().size() != 1 ||
	    !clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
						       plan->getJobs().begin()->getArguments(),
						       *diagnostics))
		return 1;
	compiler.createDiagnostics();
	if (compiler.getFrontendOpts().ProgramAction == clang::frontend::EmitLLVM)
		return !compiler.ExecuteAction(*new clang::EmitLLVMAction);
	return !compiler.ExecuteAction(*new clang::EmitObjAction);
}
