// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command as systemd's MemoryDenyWriteExecute does: no memory of it can become code. */
#include <sys/prctl.h>
#include <unistd.h>

/* Linux 6.3's PR_SET_MDWE and PR_MDWE_REFUSE_EXEC_GAIN. */
#define SET_MDWE	 65
#define REFUSE_EXEC_GAIN 1

int main(int argc, char **argv)
{
	if (argc > 1 && !prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L))
		execvp(argv[1], argv + 1);
	return 1;
}
