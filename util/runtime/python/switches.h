/* SPDX-License-Identifier: GPL-2.0-only */
/* CPython's switches, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_PYTHON_SWITCHES_H
#define LIVEPERF_RUNTIME_PYTHON_SWITCHES_H

#include "runtime/conditions.h"
#include "runtime/guard/protocol.h"

/* A variable that is set if the switches are not the user's. */
#define PYTHON_SWITCHES_ARE_OURS "LIVEPERF_JIT_PYTHON"
/* With the switches, it makes code of memory that it has written its trampolines to. */
#define PYTHON_CODE_PROT (PROT_READ | PROT_EXEC)

enum python_note {
	PYTHON_JIT = FIRST_GUARD_NOTE,
	PYTHON_ISOLATED,
	PYTHON_NO_CODE,
};

#endif
