/* SPDX-License-Identifier: GPL-2.0-only */
/* Bun's switch, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_BUN_SWITCHES_H
#define LIVEPERF_RUNTIME_BUN_SWITCHES_H

#include "runtime/conditions.h"
#include "runtime/guard/protocol.h"

/* Bun does not start with an option that it lacks. One that has it has this text in its program. */
#define BUN_OPTION   "useJITDump"
#define BUN_VARIABLE "BUN_JSC_" BUN_OPTION

enum bun_note {
	BUN_TOO_OLD = FIRST_GUARD_NOTE,
	BUN_UNWRITABLE,
	BUN_LIMITED,
	BUN_NOEXEC,
	BUN_HIDDEN,
};

/* A large program's dump grows to some megabytes. */
#define BUN_DUMP_ROOM (32 << 20)

/*
 * Bun aborts if it cannot create its dump, write to it, or map it as code. Returns the note that
 * says so, or 0. @chosen is its option for the directory, and @tmpdir is TMPDIR, which only later
 * versions heed. Either may be empty.
 */
static inline enum bun_note bun__check_directory(const char *chosen, const char *tmpdir,
						 bool has_stand_in)
{
	const char *dirs[] = { *chosen ? chosen : "/tmp", *chosen ? "" : tmpdir };

	if (!may_write_file_of(BUN_DUMP_ROOM))
		return BUN_LIMITED;
	for (size_t i = 0; i < 2 && *dirs[i]; i++) {
		if (!can_create_files(dirs[i]) || !has_room(dirs[i], BUN_DUMP_ROOM))
			return BUN_UNWRITABLE;
		if (!has_stand_in && is_noexec(dirs[i]))
			return BUN_NOEXEC;
	}
	return 0;
}

#endif
