// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples its own registers and stack from a timer, as the kernel would, so that unwinding can be
 * tested without perf events and under an emulator. Writes the files "maps" and "samples"; each
 * sample is 33 registers in perf's order, the size of the stack, and the stack.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEEP	   __attribute__((noinline))
#define NR_SAMPLES 600

static volatile sig_atomic_t nr_samples;
static volatile long sink;
static int samples_fd;

static void on_timer(int signal, siginfo_t *info, void *context)
{
	const mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
	uint64_t words[34] = { 0 }, sp;

#ifdef __x86_64__
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,
				     REG_RDI, REG_RBP, REG_RSP, REG_RIP };

	for (int i = 0; i < 9; i++)
		words[i] = saved->gregs[order[i]];
	for (int i = 0; i < 8; i++)
		words[16 + i] = saved->gregs[REG_R8 + i];
	sp = words[7];
#else
	memcpy(words, saved->regs, sizeof(saved->regs));
	sp = words[31] = saved->sp;
	words[32] = saved->pc;
#endif
	words[33] = (uintptr_t)environ - sp;
	if (write(samples_fd, words, sizeof(words)) < 0 ||
	    write(samples_fd, (void *)sp, words[33]) < 0)
		_exit(1);
	nr_samples++;
}

KEEP static void leaf(void)
{
	for (int i = 0; i < 1500; i++)
		sink += i;
}

KEEP static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEEP static void through_libc(void)
{
	struct timespec now;
	int numbers[40];

	for (int i = 0; i < 40; i++)
		numbers[i] = i * 7919 % 41;
	qsort(numbers, 40, sizeof(*numbers), by_value);
	for (int i = 0; i < 20; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
	for (int i = 0; i < 200; i++)
		sink += strlen(environ[0] + sink % 1);
}

KEEP static void realigned(int size)
{
	_Alignas(128) volatile char aligned[128];
	volatile char variable[size];

	aligned[0] = variable[0] = 1;
	leaf();
	sink += aligned[0] + variable[0];
}

/* Calls its argument, with a frame that only a callee-saved register can find. */
void odd_frame(void (*function)(void));
#ifdef __x86_64__
__asm__(".text; .type odd_frame, @function; odd_frame: .cfi_startproc\n"
	"push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
	"and $-64, %rsp; call *%rdi\n"
	"mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
	"pop %rbx; .cfi_adjust_cfa_offset -8\n"
	"ret; .cfi_endproc; .size odd_frame, . - odd_frame");
#else
__asm__(".text; .type odd_frame, %function; odd_frame: .cfi_startproc\n"
	"stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 19, -16; .cfi_offset 30, -8\n"
	"mov x19, sp; .cfi_def_cfa_register 19\n"
	"sub sp, sp, 64; blr x0\n"
	"mov sp, x19; .cfi_def_cfa_register 31\n"
	"ldp x19, x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore 19; .cfi_restore 30\n"
	"ret; .cfi_endproc; .size odd_frame, . - odd_frame\n"
	/* As in the kernel's vdso, which an emulator may lack. */
	"nop; trampoline: mov x8, 139; svc 0");
void trampoline(void);
#endif

KEEP static void in_handler(int signal)
{
	leaf();
	sink++;
}

static void handle_usr1(void)
{
#ifdef __aarch64__
	const unsigned long has_restorer = 0x04000000;
	unsigned long action[] = { (uintptr_t)in_handler, has_restorer, (uintptr_t)trampoline, 0 };

	syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
#else
	signal(SIGUSR1, in_handler);
#endif
}

KEEP static void descend(int depth)
{
	volatile char padding[100];

	padding[0] = 0;
	if (depth) {
		descend(depth - 1);
	} else {
		realigned(sink % 50 + 60);
		odd_frame(leaf);
		through_libc();
		raise(SIGUSR1);
	}
	sink += padding[0];
}

static int write_maps(struct dl_phdr_info *info, size_t size, void *maps)
{
	const char *name = *info->dlpi_name ? info->dlpi_name : program_invocation_name;

	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			fprintf(maps, "%lx %lx %lx %s\n", info->dlpi_addr + segment->p_vaddr,
				segment->p_memsz, segment->p_offset,
				strchr(name, '/') ? name : "[vdso]");
	}
	return 0;
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	FILE *maps = fopen("maps", "w");

	samples_fd = open("samples", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (!maps || samples_fd < 0)
		return 1;
	dl_iterate_phdr(write_maps, maps);
	fclose(maps);
	handle_usr1();
	sigfillset(&action.sa_mask);
	sigaction(SIGALRM, &action, NULL);
	descend(0);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 250 }, { 0, 250 } }, NULL);
	while (nr_samples < NR_SAMPLES)
		descend(8);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	return 0;
}
