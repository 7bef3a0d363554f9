// SPDX-License-Identifier: GPL-2.0-only
/* Exports the one symbol SYMBOL of a virtual machine, and nothing else of it. It runs until killed.
 */
int SYMBOL;

int main(void)
{
	for (;;)
		__asm__ volatile("");
}
