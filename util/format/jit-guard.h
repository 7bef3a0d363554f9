/* SPDX-License-Identifier: GPL-2.0-only */
/* What record --jit and the guard that it preloads (runtime/guard) agree on. */
#ifndef LIVEPERF_FORMAT_JIT_GUARD_H
#define LIVEPERF_FORMAT_JIT_GUARD_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* They are in one directory. */
#define JIT_GUARD "libliveperf-guard.so"
#define JVM_AGENT "libliveperf-jvmti.so"

/* The guard knows ours by their text, so this is not the order that users are told to write. */
#define NODE_SWITCHES	  "--perf-prof --interpreted-frames-native-stack --perf-basic-prof"
#define ERLANG_SWITCHES	  "+JPperf true"
#define JVM_FRAME_POINTER "-XX:+PreserveFramePointer"
#define JVM_MAP_SWITCHES \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
/* ASan ends a program in which another library comes before its own. Users write this with a 0. */
#define ASAN_ALLOW_PRELOAD "verify_asan_link_order=no"
/* A variable that is set if CPython's switches are not the user's. */
#define PYTHON_SWITCHES_ARE_OURS "LIVEPERF_JIT_PYTHON"
/* The start of the name of each directory that the guard makes for a dump. */
#define NODE_DUMP_DIR "/tmp/liveperf-jit-"

/*
 * The guard tells the recorder what it did by mapping, for an instant, a memfd with this name and
 * a letter for the report. That needs no descriptor, and reaches out of any container.
 */
#define GUARD_REPORT_NAME "liveperf-guard-"
#define GUARD_REPORT_PATH "/memfd:" GUARD_REPORT_NAME

enum guard_report {
	GUARD_NODE_UNWRITABLE,
	GUARD_NODE_REFUSES,
	GUARD_NODE_ENV_FILE,
	GUARD_NODE_USERS_OWN,
	GUARD_NODE_OLD,
	GUARD_NODE_TOO_OLD,
	GUARD_NODE_NOEXEC,
	GUARD_JVM_ARCHIVES,
	GUARD_JVM_USERS_OWN,
	GUARD_ERLANG_NO_JIT,
	GUARD_ERLANG_NO_CODE,
	GUARD_PYTHON_NO_CODE,
	GUARD_PYTHON_JIT,
	GUARD_PYTHON_ISOLATED,
	GUARD_HIDDEN,
	GUARD_HIDDEN_UNWRITABLE,
	GUARD_DUMP_UNMARKED,
	NR_GUARD_REPORTS,
};

/* One of those that have V8 write its log. Applications have a --log-level and a --profile. */
static inline bool is_v8_log_switch(const char *word)
{
	const char *name = word + strspn(word, "-");
	const char *rest = name == word		     ? NULL :
			   !strncmp(name, "prof", 4) ? name + 4 :
			   !strncmp(name, "log", 3)  ? name + 3 :
						       NULL;

	return rest && (!*rest || !strncmp(rest, "file", 4) ||
			(strchr("-_=", *rest) && strncmp(rest + 1, "level", 5)));
}

/* A word after an option may be its value, unless it is a script and the option loads none. */
static inline bool is_value_of(const char *option, const char *word)
{
	const char *suffix = strrchr(word, '.') ?: "";
	bool is_script = strstr(suffix, "js") || strstr(suffix, "ts");

	if (*option != '-' || strchr(option, '=') || !strncmp(option, "--no-", 5))
		return false;
	return !is_script || strstr(suffix, "json") || strstr(option, "require") ||
	       strstr(option, "import") || strstr(option, "loader") || strstr(option, "eval") ||
	       strlen(option) == 2;
}

/* Whether a Node.js with these arguments, its name first, has such a switch before its script. */
static inline bool node_args__ask_for_log(const char *const *args)
{
	for (; args[0] && args[1] && strcmp(args[1], "--"); args++) {
		if (*args[1] != '-' && !is_value_of(args[0], args[1]))
			break;
		if (is_v8_log_switch(args[1]))
			return true;
	}
	return false;
}

/*
 * Whether a program that starts now could, in the short-named @dir. access() alone tells root that
 * it can in /proc and /sys, and a trial alone counts capabilities that an exec would drop.
 */
static inline bool can_create_files(const char *dir)
{
	char trial[64];
	int fd;

	if (access(dir, W_OK))
		return false;
	fd = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		stpcpy(stpcpy(trial, dir), "/." GUARD_REPORT_NAME "trial");
		fd = open(trial, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
		/* Another process is making the same trial. */
		if (fd < 0 && errno == EEXIST)
			return true;
		if (fd >= 0)
			unlink(trial);
	}
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Whether @path is on a mount where no file can be mapped as code. */
static inline bool is_noexec(const char *path)
{
	struct statvfs mount;

	return !statvfs(path, &mount) && mount.f_flag & ST_NOEXEC;
}

/*
 * Whether memory that was writable may get the protection @prot, with PROT_EXEC in it. SELinux and
 * systemd's MemoryDenyWriteExecute forbid that.
 */
static inline bool can_make_code(int prot)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool can = page != MAP_FAILED && !mprotect(page, 1, prot);

	if (page != MAP_FAILED)
		munmap(page, 1);
	return can;
}

/* What their switches have them do. */
#define PYTHON_CODE_PROT (PROT_READ | PROT_EXEC)
#define ERLANG_CODE_PROT (PROT_READ | PROT_WRITE | PROT_EXEC)

#endif
