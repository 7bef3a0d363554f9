// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-switches.h"

#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"

#define VERSION_SECONDS 5

/* A call in an interpreter takes some hundreds of bytes of the C stack. */
#define STACK_DUMP_SIZE	     32768
#define STACK_DUMP_FREQUENCY 999

#define NODE_MAP_SWITCHES "--interpreted-frames-native-stack --perf-basic-prof"

struct setup {
	struct jit_switches *switches;
	struct record_options *options;
	struct diag *diag;
	const char *program;  /* the command's file with links resolved, or its interpreter */
	enum runtime runtime; /* the one that is being set up */
	bool choose_unwinding, guarded;
	bool loses_dumps; /* those in /tmp, since nothing maps a stand-in for them */
	str_vec words;	  /* of the command, and of any script for a shell in it */
};

static bool env_has(const char *name, const char *text)
{
	const char *value = getenv(name);

	return value && strstr(value, text);
}

static bool setup__command_has(const struct setup *setup, const char *text)
{
	vec__for_each(word, &setup->switches->command) {
		if (*word && strstr(*word, text))
			return true;
	}
	return false;
}

static void setup__set(struct setup *setup, const char *name, const char *value)
{
	vec__push(&setup->switches->environment,
		  arena__printf(&setup->switches->arena, "%s=%s", name, value));
	diag__debug(setup->diag, "--jit: for %s, %s",
		    setup->runtime < NR_RUNTIMES ? runtime__name(setup->runtime) : "the guard",
		    *vec__last(&setup->switches->environment));
}

static void setup__leave_files(struct setup *setup)
{
	setup->switches->users_own |= BIT(setup->runtime);
}

static void setup__default(struct setup *setup, const char *name, const char *value)
{
	if (getenv(name))
		setup__leave_files(setup);
	else
		setup__set(setup, name, value);
}

/* Ours come first, so that the user's own options win. */
static void setup__prepend(struct setup *setup, const char *name, const char *options)
{
	const char *old = getenv(name);

	setup__set(setup, name,
		   old && *old ? arena__printf(&setup->switches->arena, "%s %s", options, old) :
				 options);
}

void jit_switches__leave_out(const struct jit_switches *switches, struct diag *diag,
			     enum runtime runtime, const char *why)
{
	diag__say(diag, switches->direct == runtime ? DIAG_NOTE : DIAG_DEBUG, "--jit: for %s, %s",
		  runtime__name(runtime), why);
}

static void setup__leave_out(const struct setup *setup, const char *why)
{
	jit_switches__leave_out(setup->switches, setup->diag, setup->runtime, why);
}

/* For a runtime whose C code keeps no frame pointers, if it is the one that the command names. */
static void setup__dump_stacks(struct setup *setup)
{
	struct record_options *options = setup->options;

	if (!setup->choose_unwinding || setup->switches->direct != setup->runtime)
		return;
	options->callchain = (struct callchain_options){ .mode = CALLCHAIN_DWARF,
							 .stack_size = STACK_DUMP_SIZE };
	if (!options->frequency && !options->period)
		options->frequency = STACK_DUMP_FREQUENCY;
	diag__debug(setup->diag, "--jit: for %s, --call-graph dwarf,%d",
		    runtime__name(setup->runtime), STACK_DUMP_SIZE);
}

/* Whether @program fails, hangs or is absent. It reads and prints nothing. */
static bool fails(const char *program, const char *argument, const char *variable,
		  const char *value)
{
	pid_t pid = fork();
	int status = 0;

	if (!pid) {
		int null = open("/dev/null", O_RDWR);

		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		setenv(variable, value, 1);
		alarm(VERSION_SECONDS);
		execlp(program, program, argument, NULL);
		_exit(127);
	}
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

/*
 * Without the guard, nothing looks at a runtime as it starts. So the one that the command names, or
 * else @name on the PATH, is asked for its version with @variable set to @switches.
 */
static bool setup__is_refused(const struct setup *setup, const char *name, const char *version_flag,
			      const char *variable, const char *switches)
{
	bool is_named = setup->switches->direct == setup->runtime &&
			str__starts(str__basename(setup->program), name);
	const char *program = is_named ? setup->program : name;

	return !setup->guarded && fails(program, version_flag, variable, switches) &&
	       !fails(program, version_flag, variable, "");
}

static void setup__node(struct setup *setup)
{
	const char *why = NULL;

	if (env_has("NODE_OPTIONS", "--perf-") || setup__command_has(setup, "--perf-prof") ||
	    setup__command_has(setup, "--perf-basic-prof"))
		setup__leave_files(setup);
	if (!can_create_files(".") || !can_create_files("/tmp"))
		why = guard_report__text(GUARD_NODE_UNWRITABLE);
	else if (env_has("NODE_OPTIONS", "jitless") || setup__command_has(setup, "--jitless"))
		why = guard_report__text(GUARD_NODE_REFUSES);
	else if (setup__is_refused(setup, "node", "--version", "NODE_OPTIONS", NODE_SWITCHES))
		why = guard_report__text(GUARD_NODE_TOO_OLD);
	/* The guard judges each process anew. This is for a command that does not load it. */
	if (!why && !is_noexec(".")) {
		setup__prepend(setup, "NODE_OPTIONS", NODE_SWITCHES);
	} else if (!why && !setup->guarded) {
		setup__prepend(setup, "NODE_OPTIONS", NODE_MAP_SWITCHES);
		setup__leave_out(
			setup,
			"names come from a perf map, without lines: its working directory is mounted noexec");
	} else if (!setup->guarded) {
		setup__leave_out(setup, why);
	}
}

static void setup__jvm(struct setup *setup)
{
	__autofree char *agent = paths__resource(JVM_AGENT);
	const char *how = JVM_MAP_SWITCHES;

	if (env_has("JAVA_TOOL_OPTIONS", "PerfMap"))
		setup__leave_files(setup);
	if (env_has("JAVA_TOOL_OPTIONS", "jvmti.so") || setup__command_has(setup, "jvmti.so")) {
		setup__leave_files(setup);
		how = "";
	} else if (!agent) {
		setup__leave_out(
			setup,
			"names come from a perf map, without lines: this liveperf was built without a JDK, so it has no agent");
	} else if (strpbrk(agent, "=\"'")) {
		setup__leave_out(
			setup,
			"names come from a perf map, without lines: the agent's path has a = or a quote in it");
	} else if (setup->guarded) {
		diag__debug(setup->diag, "--jit: for %s, the guard adds -agentpath:%s",
			    runtime__name(setup->runtime), agent);
	} else {
		how = arena__printf(&setup->switches->arena,
				    strchr(agent, ' ') ? "\"-agentpath:%s\"" : "-agentpath:%s",
				    agent);
	}
	setup__prepend(setup, "JAVA_TOOL_OPTIONS",
		       arena__printf(&setup->switches->arena, JVM_FRAME_POINTER " %s", how));
}

static void setup__dotnet(struct setup *setup)
{
	if (getenv("COMPlus_PerfMapEnabled"))
		setup__leave_files(setup);
	else
		setup__default(setup, "DOTNET_PerfMapEnabled", "1");
	/* With the default, a record for a whole block of stubs breaks the dump. */
	setup__default(setup, "DOTNET_PerfMapStubGranularity", "2");
}

static void setup__erlang(struct setup *setup)
{
#if defined(__x86_64__) || defined(__aarch64__)
	if (env_has("ERL_FLAGS", "+JPperf ") || env_has("ERL_AFLAGS", "+JPperf ") ||
	    setup__command_has(setup, "+JPperf"))
		setup__leave_files(setup);
	else if (env_has("ERL_FLAGS", "-emu_flavor") || setup__command_has(setup, "-emu_flavor") ||
		 setup__is_refused(setup, "erl", "+V", "ERL_AFLAGS", ERLANG_SWITCHES))
		setup__leave_out(setup, guard_report__text(GUARD_ERLANG_NO_JIT));
	else if (!can_make_code(ERLANG_CODE_PROT))
		setup__leave_out(setup, guard_report__text(GUARD_ERLANG_NO_CODE));
	else
		setup__prepend(setup, "ERL_AFLAGS", ERLANG_SWITCHES);
#else
	setup__leave_out(setup, "nothing is switched on: it has no JIT for this architecture");
#endif
}

static void setup__julia(struct setup *setup)
{
	setup__default(setup, "ENABLE_JITPROFILING", "1");
}

/* An empty element of the list stands for PHP's own directory, and an empty list for none. */
static void setup__php(struct setup *setup)
{
	__autofree char *dir = paths__resource("util/runtime/php/ini");
	const char *old = getenv("PHP_INI_SCAN_DIR");

	if (!dir)
		setup__leave_out(
			setup,
			"nothing is switched on: util/runtime/php/ini is missing from this installation");
	else
		setup__set(setup, "PHP_INI_SCAN_DIR",
			   arena__printf(&setup->switches->arena, "%s%s%s", old ?: "",
					 old && !*old ? "" : ":", dir));
	if (!setup__command_has(setup, "opcache.jit"))
		setup__leave_out(
			setup,
			"functions have names only if its JIT is on, as with -d opcache.enable_cli=1 -d opcache.jit=tracing -d opcache.jit_buffer_size=32M");
}

static void setup__ruby(struct setup *setup)
{
	str_vec *command = &setup->switches->command;

	if (env_has("RUBYOPT", "jit-perf") || setup__command_has(setup, "jit-perf")) {
		setup__leave_files(setup);
	} else if (env_has("RUBYOPT", "--zjit")) {
		setup__prepend(setup, "RUBYOPT", "--zjit-perf");
	} else if (runtime__of_file(command->items[0]) == RUNTIME_RUBY && command->items[1] &&
		   str__starts(command->items[1], "--zjit")) {
		/* The environment would turn the JIT on in its children too. */
		vec__push(command, NULL);
		memmove(command->items + 2, command->items + 1,
			(command->nr - 2) * sizeof(*command->items));
		command->items[1] = "--zjit-perf";
		diag__debug(setup->diag, "--jit: for Ruby, the option --zjit-perf");
	} else {
		setup__leave_out(
			setup,
			"--yjit-perf is left out, since it turns YJIT on and prints a line on standard output; add it yourself to get names");
		return;
	}
	setup__dump_stacks(setup);
}

static void setup__none(struct setup *setup)
{
	if (setup->switches->direct == setup->runtime)
		setup__leave_out(setup, runtime__remedy(setup->runtime));
}

/* The 13 of "python3.13"; 0 if the name does not say. */
static long python_minor(const char *program)
{
	const char *name = str__basename(program);

	return str__starts(name, "python3.") ? strtol(name + strlen("python3."), NULL, 10) : 0;
}

static void setup__python(struct setup *setup)
{
	long minor = python_minor(setup->program);

	if (minor && minor < 12) {
		setup__leave_out(setup, "functions have names only from 3.12 on");
		return;
	}
	if (env_has("PYTHON_JIT", "1")) {
		setup__leave_out(setup, guard_report__text(GUARD_PYTHON_JIT));
		return;
	}
	if (!can_make_code(PYTHON_CODE_PROT)) {
		setup__leave_out(setup, guard_report__text(GUARD_PYTHON_NO_CODE));
		return;
	}
	/* 3.15 is built with frame pointers, and 3.12 has no unwinding data for its trampolines. */
	if (minor != 12 && minor < 15)
		setup__dump_stacks(setup);
	if (getenv("PYTHONPERFSUPPORT") || getenv("PYTHON_PERF_JIT_SUPPORT")) {
		setup__leave_files(setup);
		return;
	}
	/* It writes one file or the other. Only the dump has unwinding data; only the map survives
	 * a kill. */
	setup__set(setup, "PYTHONPERFSUPPORT", "1");
	if (setup->guarded)
		setup__set(setup, PYTHON_SWITCHES_ARE_OURS, "1");
	if (setup->options->callchain.mode == CALLCHAIN_DWARF && !setup->loses_dumps)
		setup__set(setup, "PYTHON_PERF_JIT_SUPPORT", "1");
}

static void (*const setups[NR_RUNTIMES])(struct setup *) = {
	[RUNTIME_NODE] = setup__node,	  [RUNTIME_JVM] = setup__jvm,
	[RUNTIME_DOTNET] = setup__dotnet, [RUNTIME_ERLANG] = setup__erlang,
	[RUNTIME_JULIA] = setup__julia,	  [RUNTIME_PHP] = setup__php,
	[RUNTIME_RUBY] = setup__ruby,	  [RUNTIME_LUAJIT] = setup__none,
	[RUNTIME_PYPY] = setup__none,	  [RUNTIME_PYTHON] = setup__python,
};

static const char *find_program(const char *name, struct arena *arena)
{
	__autofree char *real = NULL;
	const char *path = name;
	str_vec dirs = { 0 };

	str__split(strchr(name, '/') ? "" : getenv("PATH") ?: "", ":", arena, &dirs);
	for (size_t i = 0; i < dirs.nr && (path == name || access(path, X_OK)); i++)
		path = arena__printf(arena, "%s/%s", dirs.items[i], name);
	vec__exit(&dirs);
	real = realpath(path, NULL);
	return real ? arena__strdup(arena, real) : name;
}

/* The first word of the command that is a runtime, or a script for one: it may follow a wrapper. */
static void setup__identify(struct setup *setup)
{
	struct arena *arena = &setup->switches->arena;

	vec__for_each(word, &setup->words) {
		const char *program = find_program(*word, arena);
		int fd = access(program, X_OK) ? -1 :
						 file__open_regular(program, &(struct stat){ 0 });
		char line[256] = "";
		str_vec names = { 0 };

		if (fd < 0)
			continue;
		vec__push(&names, *word);
		if (read(fd, line, sizeof(line) - 1) > 2 && str__starts(line, "#!")) {
			*strchrnul(line, '\n') = '\0';
			str__split(line + 2, " \t", arena, &names);
		}
		close(fd);
		for (size_t i = 0; i < names.nr && setup->switches->direct == NR_RUNTIMES; i++) {
			setup->switches->direct = runtime__of_file(names.items[i]);
			setup->program = find_program(names.items[i], arena);
		}
		vec__exit(&names);
		if (setup->switches->direct != NR_RUNTIMES)
			return;
	}
}

/* Adds to the end of a list with colons. */
static void setup__append(struct setup *setup, const char *name, const char *item)
{
	const char *old = getenv(name) ?: "";

	setup__set(setup, name,
		   arena__printf(&setup->switches->arena, "%s%s%s", old, *old ? ":" : "", item));
}

static void setup__guard(struct setup *setup)
{
	__autofree char *guard = paths__resource(JIT_GUARD);

	if (setup->switches->unguarded)
		return;
	if (!guard || strpbrk(guard, ": ")) {
		diag__note(setup->diag,
			   "--jit: the switches are not checked in each process: " JIT_GUARD " %s",
			   guard ? "cannot be preloaded from a path with a space or a colon" :
				   "is missing from this installation");
		return;
	}
	setup->guarded = true;
	if (!env_has("LD_PRELOAD", JIT_GUARD))
		setup__append(setup, "LD_PRELOAD", guard);
	setup__append(setup, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
}

void jit_switches__apply(struct jit_switches *switches, struct record_options *options,
			 struct diag *diag, bool choose_unwinding)
{
	struct setup setup = { .switches = switches,
			       .options = options,
			       .diag = diag,
			       .program = "",
			       .runtime = NR_RUNTIMES,
			       .choose_unwinding = choose_unwinding };
	const char **word = options->command;

	switches->direct = NR_RUNTIMES;
	if (!word)
		return;
	do
		vec__push(&switches->command, *word);
	while (*word++);
	for (word = options->command; *word; word++) {
		vec__push(&setup.words, *word);
		if (word > options->command && !fnmatch("-*c", word[-1], 0))
			str__split(*word, " \t\n;&|()'\"", &switches->arena, &setup.words);
	}
	setup__identify(&setup);
	setup__guard(&setup);
	setup.loses_dumps = !setup.guarded && is_noexec("/tmp");
	if (setup.loses_dumps && switches->direct != RUNTIME_JVM &&
	    switches->direct != RUNTIME_NODE)
		diag__note(
			diag,
			"--jit: /tmp is mounted noexec, so without the guard no jitdump there is read; names come from perf maps, without lines");
	for (setup.runtime = 0; setup.runtime < NR_RUNTIMES; setup.runtime++)
		setups[setup.runtime](&setup);
	vec__exit(&setup.words);
	options->command = switches->command.items;
	options->environment = &switches->environment;
}

void jit_switches__exit(struct jit_switches *switches)
{
	vec__exit(&switches->command);
	vec__exit(&switches->environment);
	arena__exit(&switches->arena);
}
