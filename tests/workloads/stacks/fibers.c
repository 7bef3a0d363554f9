// SPDX-License-Identifier: GPL-2.0-only
/* Works in a fiber, which is started in the way that the argument names. */
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "work.h"

#define STACK_SIZE (1 << 16)

/* Each takes the top of a stack, the entry, and what the entry is to find as its return address. */
void start_by_jump(void *top, void (*entry)(void), unsigned long planted);
void start_by_call(void *top, void (*entry)(void), unsigned long planted);

__asm__(".text\n"
	"start_by_jump: mov %rdi, %rsp; push %rdx; jmp *%rsi\n"
	"start_by_call: mov %rdi, %rsp; call *%rsi; ud2\n");

static void fiber(void)
{
	WORK();
	exit(0);
}

static void never_called(void)
{
	abort();
}

int main(int argc, char **argv)
{
	char *stack = memset(malloc(STACK_SIZE + 4096), 0x51, STACK_SIZE + 4096);
	const char *way = argv[argc - 1];
	ucontext_t context;

	stack[STACK_SIZE] = 0;
	if (!strcmp(way, "function"))
		start_by_jump(stack + STACK_SIZE, fiber, (unsigned long)never_called);
	if (!strcmp(way, "filler"))
		start_by_jump(stack + STACK_SIZE, fiber, 0xdeaddeaddeaddead);
	if (!strcmp(way, "zero"))
		start_by_jump(stack + STACK_SIZE, fiber, 0);
	if (!strcmp(way, "call"))
		start_by_call(stack + STACK_SIZE, fiber, 0);
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	makecontext(&context, fiber, 0);
	return setcontext(&context);
}
