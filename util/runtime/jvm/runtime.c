// SPDX-License-Identifier: GPL-2.0-only
/*
 * HotSpot is read from outside (jvm.h). Where it cannot be, it writes a jitdump through our agent
 * (inside/agent.c), or else a perf map as it exits.
 */
#include <ctype.h>

#include "base/paths.h"
#include "runtime/jvm/attach.h"
#include "runtime/jvm/jvm.h"
#include "runtime/jvm/switches.h"
#include "runtime/launch.h"

static const struct guard_note guard_notes[] = {
	[JVM_ARCHIVES] = { .text = "names come from a perf map, without lines: it takes no agent while it archives classes" },
	[JVM_HIDDEN] = { .text = "names come from a perf map, without lines: the agent is out of reach in another root directory or for another user",
			 .is_precaution = true },
};

static void jvm__switch_on(struct launch *launch)
{
	__autofree char *agent = paths__resource(JVM_AGENT);
	const char *how = JVM_MAP_SWITCHES;

	if (launch__variable_has("JAVA_TOOL_OPTIONS", "PerfMap"))
		launch__keep_files(launch);
	if (launch__variable_has("JAVA_TOOL_OPTIONS", "jvmti.so") ||
	    launch__command_has(launch, "jvmti.so")) {
		launch__keep_files(launch);
		how = "";
	} else if (!agent && !launch->reads_vms) {
		launch__leave_out(
			launch,
			"names come from a perf map, without lines: this liveperf was built without a JDK, so it has no agent");
	} else if (!launch->reads_vms && strpbrk(agent, "=\"'")) {
		launch__leave_out(
			launch,
			"names come from a perf map, without lines: the agent's path has a = or a quote in it");
	} else if (launch->reads_vms) {
		diag__debug(launch->diag, "--jit: for %s, the guard adds " JVM_ALL_SCOPES,
			    jvm_runtime.name);
	} else if (launch->guarded) {
		diag__debug(launch->diag, "--jit: for %s, the guard adds -agentpath:%s",
			    jvm_runtime.name, agent);
	} else {
		how = arena__printf(&launch->arena,
				    strchr(agent, ' ') ? "\"-agentpath:%s\"" : "-agentpath:%s",
				    agent);
	}
	launch__prepend(launch, "JAVA_TOOL_OPTIONS",
			arena__printf(&launch->arena, JVM_FRAME_POINTER " %s", how), ' ');
}

static bool jvm__parse_tier(const char *symbol, struct arena *arena, struct jit_name *name)
{
	static const char *const tiers[] = { INTERPRETED_TIER, C1_TIER, C2_TIER, NATIVE_TIER };
	const char *bracket = strrchr(symbol, '[');

	if (str__ends(symbol, " [" STUB_TIER "]"))
		return jit_name__mark_stub(name);
	if (!bracket || bracket - symbol < 2 || !str__starts(bracket - 2, ") ["))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(tiers); i++) {
		if (!strcmp(str__after(bracket + 1, tiers[i]) ?: "", "]")) {
			name->name = arena__strndup(arena, symbol, bracket - 1 - symbol);
			name->tier = tiers[i];
			return true;
		}
	}
	return false;
}

/* A JVM's own map has "long app.Hot.inner(int)", and its stubs by their bare names. */
static bool jvm__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *space = strchr(symbol, ' '), *open = strchr(symbol, '(');

	if (jvm__parse_tier(symbol, arena, name))
		return true;
	/* Each such frame is a method's. To hide it would make its caller call its callee. */
	if (!strcmp(symbol, "Interpreter")) {
		name->tier = INTERPRETED_TIER;
		return true;
	}
	if (str__after(symbol, "StubRoutines", "I2C/C2I", "vtable stub", "itable stub",
		       "vtable chunks", "MethodHandles adapters", "InlineCacheBuffer") ||
	    str__ends(symbol, "Blob"))
		return jit_name__mark_stub(name);
	if (!space || !open || open < space || !str__ends(open, ")") || !isalpha((u8)*symbol) ||
	    memchr(space + 1, ' ', open - space - 1) || !memchr(space, '.', open - space) ||
	    memchr(symbol, ':', open - symbol))
		return false;
	name->name = space + 1;
	return true;
}

static bool jvm__asks_for_files(const char *const *args)
{
	return str_list__contains_any(args, STR_LIST("PerfMap"));
}

const struct runtime_ops jvm_runtime = {
	.name = "the JVM",
	.language = "JVM",
	.frame_type = "jvm",
	.programs = STR_LIST("java", "libjvm.so", "libjli.so"),
	.advice =
		"run 'perf record --jit -g -- COMMAND', or 'perf record --jit -g -p PID' on one that is running",
	.switches = JVM_FRAME_POINTER " -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	.switch_on = jvm__switch_on,
	.handles_noexec = true,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.attach = jvm__attach,
	.parse_name = jvm__parse_name,
	.vm = &jvm_vm,
	.blind_spot = "a JVM cannot be read in its first milliseconds",
	.files = { .are_asked_for = jvm__asks_for_files, .map_at_exit = "+DumpPerfMapAtExit" },
};
