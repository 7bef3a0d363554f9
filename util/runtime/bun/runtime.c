// SPDX-License-Identifier: GPL-2.0-only
/* Bun's engine, JavaScriptCore, writes a jitdump when it is given the option for that. */
#include "runtime/bun/switches.h"
#include "runtime/launch.h"

static const struct guard_note guard_notes[] = {
	[BUN_TOO_OLD] = { .text = "nothing is switched on: this version would refuse to start with " BUN_VARIABLE
				  "; a later one gives names" },
	[BUN_UNWRITABLE] = { .text = "nothing is switched on: it would abort, since its temporary directory is not writable or is nearly full; set BUN_JSC_jitDumpDirectory to one with 32 MiB free" },
	[BUN_LIMITED] = { .text = "nothing is switched on: it would abort when its jitdump outgrew the limit on a file's size; set 'ulimit -f unlimited'" },
	[BUN_NOEXEC] = { .text = "nothing is switched on: it would abort, since its temporary directory is mounted noexec; set BUN_JSC_jitDumpDirectory to one that is not" },
	[BUN_HIDDEN] = { .text = "nothing is switched on in another root directory or for another user; set " BUN_VARIABLE
				 "=1 there",
			 .is_precaution = true },
};

/*
 * Any program may be an old Bun under another name, so only the command itself is trusted. Some
 * versions cannot map a dump in a directory of the user's choice, which only the guard can mend.
 */
static void bun__switch_on_unguarded(struct launch *launch)
{
	if (runtime__of_file(launch->command.items[0]) != RUNTIME_BUN)
		launch__leave_out(
			launch,
			"nothing is switched on: without the guard, it has to be the command itself");
	else if (!program_file__has(launch->program, BUN_OPTION))
		launch__leave_out_as(launch, BUN_TOO_OLD);
	else if (getenv("BUN_JSC_jitDumpDirectory") ||
		 bun__check_directory("", getenv("TMPDIR") ?: "", false))
		launch__leave_out(
			launch,
			"nothing is switched on: without the guard it might abort, since its jitdump would not go to a temporary directory that is writable and may hold code");
	else
		launch__set(launch, BUN_VARIABLE, "1");
}

static void bun__switch_on(struct launch *launch)
{
	if (getenv(BUN_VARIABLE))
		launch__keep_files(launch);
	else if (launch->guarded)
		diag__debug(launch->diag, "--jit: for Bun, the guard adds " BUN_VARIABLE "=1");
	else
		bun__switch_on_unguarded(launch);
}

/* "inner#AAwqvU". The hash is of its source, and is all that tells it from others of that name. */
static const char *bun__function_name(const char *text, struct arena *arena)
{
	const char *hash = strrchr(text, '#');
	const char *function;

	if (!hash)
		return text;
	function = hash == text ? "(anonymous)" : arena__strndup(arena, text, hash - text);
	return strcmp(hash, "#<no-hash>") ? arena__printf(arena, "%s %s", function, hash) :
					    function;
}

/* "JSC-FTL: inner#AAwqvU" and "JSC-Thunk: DefaultCall". Older versions have no "JSC-". */
static bool bun__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	static const struct {
		const char *kind, *tier;
	} tiers[] = {
		{ .kind = "Baseline: ", .tier = "baseline" },
		{ .kind = "DFG: ", .tier = "dfg" },
		{ .kind = "FTL: ", .tier = "ftl" },
	};
	const char *kind = str__after(symbol, "JSC-") ?: symbol;

	for (size_t i = 0; i < ARRAY_SIZE(tiers); i++) {
		if (str__starts(kind, tiers[i].kind)) {
			name->name = bun__function_name(kind + strlen(tiers[i].kind), arena);
			name->tier = tiers[i].tier;
			return true;
		}
	}
	/* Regular expressions and WebAssembly are the program's own code. */
	if (str__after(kind, "YarrJIT: ", "WasmBBQ: ", "WasmOMG: "))
		return true;
	if (kind != symbol || str__after(kind, "InlineCache: ", "DFGOSR", "FTLOSR") ||
	    strstr(kind, "Thunk: "))
		return jit_name__mark_stub(name);
	return false;
}

const struct runtime_ops bun_runtime = {
	.name = "Bun",
	.language = "JavaScript",
	.frame_type = "jsc",
	.programs = STR_LIST("bun", "bunx", "bun.exe", "bun-profile"),
	ADVISE_SWITCHES(BUN_VARIABLE "=1 (both need Bun 1.2 or later)"),
	.switch_on = bun__switch_on,
	.handles_noexec = true,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.parse_name = bun__parse_name,
};
