/* SPDX-License-Identifier: GPL-2.0-only */
/* Erlang's switches, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_ERLANG_SWITCHES_H
#define LIVEPERF_RUNTIME_ERLANG_SWITCHES_H

#include "runtime/conditions.h"
#include "runtime/guard/protocol.h"

#define ERLANG_SWITCHES "+JPperf true"
/* With the switch, the JIT writes to its code in place. */
#define ERLANG_CODE_PROT (PROT_READ | PROT_WRITE | PROT_EXEC)

enum erlang_note {
	ERLANG_NO_JIT = FIRST_GUARD_NOTE,
	ERLANG_NO_CODE,
};

#endif
