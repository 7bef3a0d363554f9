// SPDX-License-Identifier: GPL-2.0-only
/* LuaJIT can only be recognized, so that the user is told why its code has no names. */
#include "runtime/runtime.h"

const struct runtime_ops luajit_runtime = {
	.name = "LuaJIT",
	.language = "Lua",
	.frame_type = "luajit",
	.programs = STR_LIST("luajit*", "libluajit*"),
	.advice =
		"no switch exists; only a LuaJIT built with -DLUAJIT_USE_PERFTOOLS writes a perf map",
};
