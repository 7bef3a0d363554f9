// SPDX-License-Identifier: GPL-2.0-only
/* Clang has no C interface that generates code. This follows its C++ one, from LLVM 14 on. */
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

extern "C" {
#include "bpf/clang/module.h"
}

/*
 * Debian's static clang calls on this optimizer, which does nothing unless asked and is packaged
 * apart. It is hidden, so that a shared clang keeps its own.
 */
__attribute__((visibility("hidden"))) llvm::PassPluginLibraryInfo getPollyPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {} };
}

/* Each run has a process of its own, so nothing here is freed. */
static llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine> driver_diagnostics()
{
	auto *options = new clang::DiagnosticOptions;

#if LLVM_VERSION_MAJOR >= 21
	return clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(),
							  *options);
#elif LLVM_VERSION_MAJOR == 20
	return clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), options);
#else
	return clang::CompilerInstance::createDiagnostics(options);
#endif
}

static void add_diagnostics(clang::CompilerInstance &compiler)
{
#if LLVM_VERSION_MAJOR >= 22
	compiler.createVirtualFileSystem();
	compiler.createDiagnostics();
#elif LLVM_VERSION_MAJOR >= 20
	compiler.createDiagnostics(*llvm::vfs::getRealFileSystem());
#else
	compiler.createDiagnostics();
#endif
}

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
	auto diagnostics = driver_diagnostics();
	clang::driver::Driver driver(CLANG_PROGRAM, LLVM_DEFAULT_TARGET_TRIPLE, *diagnostics);
	auto *plan = driver.BuildCompilation(llvm::ArrayRef<const char *>(argv, argc));

	if (!plan || diagnostics->hasErrorOccurred() || plan->getJobs().size() != 1 ||
	    !clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
						       plan->getJobs().begin()->getArguments(),
						       *diagnostics))
		return 1;
	add_diagnostics(compiler);
	if (compiler.getFrontendOpts().ProgramAction == clang::frontend::EmitLLVM)
		return !compiler.ExecuteAction(*new clang::EmitLLVMAction);
	return !compiler.ExecuteAction(*new clang::EmitObjAction);
}
