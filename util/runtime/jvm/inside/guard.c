// SPDX-License-Identifier: GPL-2.0-only
/*
 * A JVM that is read from outside only has to describe its code fully. Any other gets the agent as
 * it starts, or where that is not safe, the switches for a perf map.
 */
#include "runtime/guard/guard.h"

#include "runtime/jvm/switches.h"

#define JVM_FALLBACK JVM_FRAME_POINTER " " JVM_MAP_SWITCHES

#define BEFORE_AGENT JVM_FRAME_POINTER " -agentpath:"
/* The agent ignores this option. It tells our setting from one that the user has made. */
#define AFTER_AGENT	   "=guarded"
#define MAX_AGENT_SWITCHES (PATH_MAX + sizeof(BEFORE_AGENT JVM_AGENT AFTER_AGENT))

#define MAX_RELATIVE_PATH 64
/* As the file "release" has it. */
#define VERSION "JAVA_VERSION=\""

/* The guard knows ours by their text, so this is not what users are told to write. */
#define OUR_ALL_SCOPES "-XX:+UnlockDiagnosticVMOptions  -XX:+DebugNonSafepoints"

extern char JLI_Launch[] __weak, JNI_CreateJavaVM[] __weak;

/* Writes the agent's path to @out, and returns its end. */
static char *write_agent_path(char *out)
{
	return stpcpy(stpcpy(out, guard_path) - strlen(JIT_GUARD), JVM_AGENT);
}

static const char *agent_switches(char out[MAX_AGENT_SWITCHES])
{
	stpcpy(write_agent_path(stpcpy(out, BEFORE_AGENT)), AFTER_AGENT);
	return out;
}

static bool agent_is_usable(void)
{
	char path[PATH_MAX + sizeof(JVM_AGENT)];

	write_agent_path(path);
	return !strpbrk(path, "=\"'") && !access(path, R_OK);
}

static bool jvm__has(const char *const *args, const char *const *parts)
{
	for (const char *const *arg = args; *arg; arg++) {
		if (**arg == '@' && option_file__may_have(*arg + 1, parts))
			return true;
	}
	return str_list__contains_any(args, parts) || env__has("JAVA_TOOL_OPTIONS", parts) ||
	       env__has("JDK_JAVA_OPTIONS", parts) || env__has("_JAVA_OPTIONS", parts);
}

/* Scripts read the first line that this prints, which would be about our options. */
static bool jvm__only_says_its_version(const char *const *args)
{
	for (args += !!*args; *args && **args == '-'; args++) {
		if (str__is_any(*args, STR_LIST("-version", "--version")))
			return true;
		args += args[1] &&
			str__is_any(*args,
				    STR_LIST("-cp", "-classpath", "--class-path", "-p",
					     "--module-path", "--add-modules", "--add-opens",
					     "--add-exports", "--add-reads", "--patch-module"));
	}
	return false;
}

/* Returns @path, which it fills in, or NULL if there is no such file. */
static const char *find_beside_program(const char *name, char path[PATH_MAX + MAX_RELATIVE_PATH])
{
	ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
	char *slash;

	path[length > 0 ? length : 0] = '\0';
	slash = strrchr(path, '/');
	if (slash)
		stpcpy(slash + 1, name);
	return slash && !access(path, F_OK) ? path : NULL;
}

/*
 * Its library is not loaded yet. JDK 8 has it in another place, and OpenJ9 has one more. A version
 * that is newer than these may well be read, but has the agent in case it is not.
 */
static bool jvm__is_read(void)
{
	const char *const *known = STR_LIST(VERSION "1", VERSION "20", VERSION "21", VERSION "22",
					    VERSION "23", VERSION "24", VERSION "25");
	char path[PATH_MAX + MAX_RELATIVE_PATH];

	return guard__reads_vms() && find_beside_program("../lib/server/libjvm.so", path) &&
	       !find_beside_program("../lib/j9vm", path) &&
	       (!find_beside_program("../release", path) || option_file__may_have(path, known));
}

/* A JVM does not start if it cannot open its agent, or has one while it archives classes. */
static void jvm__start(const char *const *args)
{
	const char *switches = JVM_FALLBACK;
	char buffer[MAX_AGENT_SWITCHES];

	if ((!JLI_Launch && !JNI_CreateJavaVM) || jvm__only_says_its_version(args))
		return;
	if (jvm__has(args, STR_LIST("PerfMap", "jvmti.so")))
		guard__report(RUNTIME_JVM, GUARD_USERS_OWN);
	if (jvm__has(args, STR_LIST("jvmti.so"))) {
		if (!jvm__has(args, STR_LIST("PreserveFramePointer")))
			env__prepend("JAVA_TOOL_OPTIONS", JVM_FRAME_POINTER, ' ');
		return;
	}
	if (jvm__is_read())
		switches = OUR_ALL_SCOPES;
	else if (jvm__has(args, STR_LIST("-Xshare:dump", "ArchiveClassesAtExit",
					 "AutoCreateSharedArchive", "RecordDynamicDumpInfo",
					 "-XX:AOTMode", "-XX:AOTCacheOutput")))
		guard__report(RUNTIME_JVM, JVM_ARCHIVES);
	else if (agent_is_usable())
		switches = agent_switches(buffer);
	env__prepend("JAVA_TOOL_OPTIONS", switches, ' ');
}

static void jvm__strip(char **env)
{
	char buffer[MAX_AGENT_SWITCHES];

	env__remove(env, "JAVA_TOOL_OPTIONS", JVM_FALLBACK);
	env__remove(env, "JAVA_TOOL_OPTIONS", OUR_ALL_SCOPES);
	env__remove(env, "JAVA_TOOL_OPTIONS", agent_switches(buffer));
}

static const char *jvm__fall_back(char *const *env)
{
	guard__report(RUNTIME_JVM, JVM_HIDDEN);
	return strstr(env__value(env, "JAVA_TOOL_OPTIONS"), "jvmti.so") ? NULL : JVM_FALLBACK;
}

const struct guard_ops jvm_guard = {
	.start = jvm__start,
	.strip = jvm__strip,
	.variable = "JAVA_TOOL_OPTIONS",
	.fall_back = jvm__fall_back,
	.programs = STR_LIST("java"),
};
