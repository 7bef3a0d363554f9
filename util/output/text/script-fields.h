/* SPDX-License-Identifier: GPL-2.0-only */
/* Which fields script prints for each event. The table of fields is in script-fields.c. */
#ifndef LIVEPERF_OUTPUT_TEXT_SCRIPT_FIELDS_H
#define LIVEPERF_OUTPUT_TEXT_SCRIPT_FIELDS_H

#include "format/recording.h"

enum script_field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_MISC,
	FIELD_TOD,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_BPF_OUTPUT,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_INS_LAT,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_DSOFF,
	FIELD_SRCLINE,
	FIELD_UNWIND,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_DISASM,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_CGROUP,
	FIELD_SRCCODE,
	NR_SCRIPT_FIELDS,
};

#define FIELD(name) BIT(FIELD_##name)

enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	NR_EVENT_CLASSES,
};

/* What the -F options said. A zeroed one leaves the defaults. */
struct field_choice {
	struct {
		u64 added, removed;
		bool replaces;
	} classes[NR_EVENT_CLASSES];
};

/* Takes one -F: "[class:]field,...", where either all fields or none have a + or - before them. */
int field_choice__parse(struct field_choice *choice, const char *text, struct error *err);

/* Fills @fields, by event. It fails if a field was asked for that no event has. */
int field_choice__apply(const struct field_choice *choice, const struct recording *recording,
			u64 *fields, struct error *err);

#endif
