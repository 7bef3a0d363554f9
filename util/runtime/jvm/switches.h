/* SPDX-License-Identifier: GPL-2.0-only */
/* The JVM's switches, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_JVM_SWITCHES_H
#define LIVEPERF_RUNTIME_JVM_SWITCHES_H

#include "runtime/guard/protocol.h"

/* It is in the same directory as the guard. */
#define JVM_AGENT "libliveperf-jvmti.so"

#define JVM_FRAME_POINTER "-XX:+PreserveFramePointer"
/* With these, its compilers say which inlined method each instruction is of. The code is the same.
 */
#define JVM_ALL_SCOPES "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"
#define JVM_MAP_SWITCHES \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

enum jvm_note {
	JVM_ARCHIVES = FIRST_GUARD_NOTE,
	JVM_HIDDEN,
};

#endif
