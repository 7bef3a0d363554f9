// SPDX-License-Identifier: GPL-2.0-only
/* Works in assembly that has no CFI, and uses the frame pointer as a counter. */
#include "work.h"

void aligned_kernel(long rounds);
void saving_kernel(long rounds);
void blank_kernel(long rounds);

/* The first keeps the old stack pointer in a register, and the second on the new stack. */
__asm__(".text\n"
	".globl aligned_kernel\n.type aligned_kernel, @function\n"
	"aligned_kernel: sub $96, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp); mov %rsp, %rbx\n"
	"sub $512, %rsp; and $-256, %rsp; mov %rdi, %rbp\n"
	"1: dec %rbp; jne 1b\n"
	"mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $96, %rsp; ret\n"
	".size aligned_kernel, . - aligned_kernel\n"
	".globl saving_kernel\n.type saving_kernel, @function\n"
	"saving_kernel: mov %rsp, %rax; push %rbp; sub $96, %rsp; and $-64, %rsp; mov %rax, 40(%rsp)\n"
	"mov %rdi, %rbp; xor %eax, %eax\n"
	"1: dec %rbp; jne 1b\n"
	"mov 40(%rsp), %rsi; mov -8(%rsi), %rbp; lea (%rsi), %rsp; ret\n"
	".size saving_kernel, . - saving_kernel\n");

/* As glibc's __mpn_addmul_1, it has an FDE that says nothing of what it pushes. */
__asm__(".text\n"
	".globl blank_kernel\n.type blank_kernel, @function\n"
	"blank_kernel: .cfi_startproc; push %rbp; push $0; mov %rdi, %rbp\n"
	"1: dec %rbp; jne 1b\n"
	"pop %rax; pop %rbp; ret; .cfi_endproc\n"
	".size blank_kernel, . - blank_kernel\n");

static NOINLINE void driver(void)
{
	while (has_time(200)) {
		aligned_kernel(300000);
		saving_kernel(300000);
		blank_kernel(300000);
	}
	sink++;
}

int main(void)
{
	driver();
	return 0;
}
