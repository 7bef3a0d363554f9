// SPDX-License-Identifier: GPL-2.0-only
/* Takes CPython's switches away where they would do harm, and has it write its jitdump at once. */
#include "runtime/guard/guard.h"

#include "runtime/python/switches.h"

/* What CPython asks for its jitdump, and for nothing else. */
#define PYTHON_DUMP_BUFFER (2 << 20)

extern char Py_BytesMain[] __weak;
/* glibc's other name for setvbuf(). */
int _IO_setvbuf(FILE *file, char *buffer, int mode, size_t size) __weak;

/* It is set before main(), and never again. */
static typeof(&setvbuf) next_setvbuf;

__attribute__((constructor)) static void find_next_setvbuf(void)
{
	int saved = errno;

	next_setvbuf = find_next(setvbuf);
	errno = saved;
}

/* Its own options come before the script. Some take the rest of their word, or else the next. */
static bool python__ignores_environment(const char *const *args)
{
	bool ignores = false;

	for (args += !!*args; *args && **args == '-'; args++) {
		const char *letter = *args + 1;

		for (; *letter && !strchr("-cmXW", *letter); letter++)
			ignores |= *letter == 'I' || *letter == 'E';
		if (*letter == 'c' || *letter == 'm')
			break;
		if (*letter != 'X' && *letter != 'W')
			continue;
		if (!strncmp(letter[1] ? letter + 1 : args[1] ?: "", "perf", strlen("perf")))
			return false;
		args += !letter[1] && args[1];
	}
	return ignores;
}

static void python__switch_off(enum python_note why)
{
	env__unset(environ, "PYTHONPERFSUPPORT");
	env__unset(environ, "PYTHON_PERF_JIT_SUPPORT");
	guard__report(RUNTIME_PYTHON, why);
}

static void python__start(const char *const *args)
{
	if (!Py_BytesMain || !env__find(environ, PYTHON_SWITCHES_ARE_OURS))
		return;
	if (python__ignores_environment(args)) {
		guard__report(RUNTIME_PYTHON, PYTHON_ISOLATED);
	} else if (!strcmp(env__value(environ, "PYTHON_JIT"), "1")) {
		/* The switches would turn its own JIT off. */
		python__switch_off(PYTHON_JIT);
	} else if (!can_make_code(PYTHON_CODE_PROT)) {
		python__switch_off(PYTHON_NO_CODE);
	}
}

const struct guard_ops python_guard = {
	.start = python__start,
};

/*
 * A buffered dump loses its newest names in a process that is killed, as a pool's workers are. With
 * no buffer at all, CPython would retry a write to a full disk for ever; glibc takes one byte each
 * time, and holds back nothing of a longer write.
 */
__exported int setvbuf(FILE *stream, char *buf, int modes, size_t n)
{
	static char one_byte[1];
	typeof(&setvbuf) next = next_setvbuf ?: find_next(setvbuf);

	if (Py_BytesMain && gnu_get_libc_version && !buf && modes == _IOFBF &&
	    n == PYTHON_DUMP_BUFFER) {
		buf = one_byte;
		n = sizeof(one_byte);
	}
	return next ? next(stream, buf, modes, n) : _IO_setvbuf(stream, buf, modes, n);
}
