// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ruby's frames are read from outside. Where that cannot be done, there are still its two JITs,
 * YJIT and ZJIT, which each write a perf map when they are told to.
 */
#include "runtime/launch.h"
#include "runtime/ruby/interpreter.h"

static void ruby__switch_on(struct launch *launch)
{
	str_vec *command = &launch->command;

	if (launch__variable_has("RUBYOPT", "jit-perf") ||
	    launch__command_has(launch, "jit-perf")) {
		launch__keep_files(launch);
	} else if (launch__variable_has("RUBYOPT", "--zjit")) {
		launch__prepend(launch, "RUBYOPT", "--zjit-perf", ' ');
	} else if (runtime__of_file(command->items[0]) == RUNTIME_RUBY && command->items[1] &&
		   str__starts(command->items[1], "--zjit")) {
		/* The environment would turn the JIT on in its children too. */
		vec__push(command, NULL);
		memmove(command->items + 2, command->items + 1,
			(command->nr - 2) * sizeof(*command->items));
		command->items[1] = "--zjit-perf";
		diag__debug(launch->diag, "--jit: for Ruby, the option --zjit-perf");
	} else {
		if (!launch->reads_frames)
			launch__leave_out(
				launch,
				"--yjit-perf is left out, since it turns YJIT on and prints a line on standard output; add it yourself to get names");
		return;
	}
	launch__want_stack_dumps(launch);
}

/* Returns the '@' between a function and its file, or NULL. The operators +@ and -@ have their own.
 */
static const char *find_separator(const char *text)
{
	const char *at = strchr(text, '@');

	if (at && at > text && strchr("+-", at[-1]) && (at[1] == '@' || !at[1]))
		return strchr(at + 1, '@');
	return at;
}

/*
 * "rb::Hot#inner@/app/hot.rb:1" and "rb::Array#each" are ours. "[JIT] inner@/app/hot.rb:1" and
 * "zjit::inner@/app/hot.rb:2" are the JITs', whose other names are of stubs.
 */
static bool ruby__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = str__after(symbol, RUBY_SYMBOL_PREFIX, "[JIT] ", "zjit::");

	if (!rest)
		return false;
	if (str__starts(symbol, RUBY_SYMBOL_PREFIX))
		name->tier = INTERPRETED_TIER;
	else if (strchr(rest, '@'))
		name->tier = *symbol == 'z' ? "zjit" : "yjit";
	else
		return jit_name__mark_stub(name);
	name->name = jit_name__with_file(rest, find_separator(rest), arena);
	return true;
}

static bool ruby__asks_for_files(const char *const *args)
{
	return str_list__contains_any(args, STR_LIST("yjit-perf"));
}

const struct runtime_ops ruby_runtime = {
	.name = "Ruby",
	.language = "Ruby",
	.frame_type = "ruby",
	.programs = STR_LIST("ruby*([0-9.])", "libruby*.so*"),
	.advice =
		"run 'perf record --jit -g'; a version whose frames cannot be read names its compiled code with 'ruby --yjit-perf', which prints a line on standard output, or 'ruby --zjit --zjit-perf'",
	.switches = "'ruby --yjit-perf' or 'ruby --zjit --zjit-perf'",
	.switch_on = ruby__switch_on,
	.parse_name = ruby__parse_name,
	.interpreter = &ruby_interpreter,
	.files = { .are_asked_for = ruby__asks_for_files, .always_makes_map = true },
};
