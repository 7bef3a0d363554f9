// SPDX-License-Identifier: GPL-2.0-only
/* One line for each kind of side-band record. */
#include <sys/mman.h>

#include "output/text/dump.h"

static void add_name(const char *name, struct buf *out)
{
	buf__add_printable(out, name, strlen(name));
}

static void describe_mmap(const struct record *record, struct buf *out)
{
	char id[BUILD_ID_TEXT];
	struct mmap_record mmap;

	if (mmap_record__decode(record, &mmap))
		return;
	buf__printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid, mmap.tid,
		    mmap.start, mmap.size, mmap.pgoff);
	if (record->type == PERF_RECORD_MMAP) {
		buf__printf(out, "]: %c ", mmap.prot & PROT_EXEC ? 'x' : 'r');
	} else {
		if (mmap.build_id.size)
			buf__printf(out, " <%s>", build_id__format(&mmap.build_id, id));
		else
			buf__printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major, mmap.minor,
				    mmap.inode, mmap.generation);
		buf__printf(out, "]: %c%c%c%c ", mmap.prot & PROT_READ ? 'r' : '-',
			    mmap.prot & PROT_WRITE ? 'w' : '-', mmap.prot & PROT_EXEC ? 'x' : '-',
			    mmap.flags & MAP_SHARED ? 's' : 'p');
	}
	add_name(mmap.path, out);
}

static void describe_comm(const struct record *record, struct buf *out)
{
	struct comm_record comm;

	if (comm_record__decode(record, &comm))
		return;
	buf__puts(out, comm.exec ? " exec: " : ": ");
	add_name(comm.comm, out);
	buf__printf(out, ":%d/%d", comm.pid, comm.tid);
}

static void describe_switch(const struct record *record, struct buf *out)
{
	bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct cursor cur = record__body(record);
	s32 pid = cursor__u32(&cur), tid = cursor__u32(&cur);

	buf__puts(out, !leaving						  ? " IN         " :
		       record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? " OUT preempt" :
									    " OUT        ");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		buf__printf(out, "  %s pid/tid: %5d/%-5d", leaving ? "next" : "prev", pid, tid);
}

static void describe_namespaces(const struct record *record, struct buf *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor cur = record__body(record);
	s32 pid = cursor__u32(&cur), tid = cursor__u32(&cur);
	u64 nr = cursor__u64(&cur);

	buf__printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, nr);
	for (size_t i = 0; i < nr && cursor__left(&cur); i++) {
		u64 device = cursor__u64(&cur);

		buf__printf(out, "%s%zu/%s: %" PRIu64 "/%#" PRIx64 "%s",
			    i && i % 4 == 0 ? "\n\t\t " : "", i,
			    i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, cursor__u64(&cur),
			    i + 1 < nr ? ", " : "]");
	}
}

static void add_bytes(const char *title, struct span bytes, struct buf *out)
{
	for (size_t i = 0; i < bytes.size; i++)
		buf__printf(out, "%s%s %02x", i % 16 ? "" : "\n            ", i % 16 ? "" : title,
			    bytes.data[i]);
}

static void describe_text_poke(const struct record *record, struct buf *out)
{
	struct text_poke_record poke;

	if (text_poke_record__decode(record, &poke))
		return;
	buf__printf(out, " %" PRIx64 " old len %zu new len %zu", poke.addr, poke.old_bytes.size,
		    poke.new_bytes.size);
	add_bytes("Old bytes:", poke.old_bytes, out);
	add_bytes("New bytes:", poke.new_bytes, out);
}

static void describe_details(const struct record *record, struct buf *out)
{
	struct cursor cur = record__body(record);
	u64 first = cursor__u64(&cur);
	struct ksymbol_record ksymbol;
	struct task_record task;
	struct bpf_record bpf;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		describe_mmap(record, out);
		break;
	case PERF_RECORD_COMM:
		describe_comm(record, out);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (!task_record__decode(record, &task))
			buf__printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.ppid,
				    task.ptid);
		break;
	case PERF_RECORD_LOST:
		buf__printf(out, " lost %" PRIu64, cursor__u64(&cur));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		buf__printf(out, " lost samples %" PRIu64, first);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		describe_switch(record, out);
		break;
	case PERF_RECORD_NAMESPACES:
		describe_namespaces(record, out);
		break;
	case PERF_RECORD_CGROUP:
		buf__printf(out, " cgroup: %" PRIu64 " ", first);
		add_name(cursor__str(&cur), out);
		break;
	case PERF_RECORD_KSYMBOL:
		if (ksymbol_record__decode(record, &ksymbol))
			break;
		buf__printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", ksymbol.addr,
			    ksymbol.size, ksymbol.type, ksymbol.flags);
		add_name(ksymbol.name, out);
		break;
	case PERF_RECORD_BPF_EVENT:
		if (!bpf_record__decode(record, &bpf))
			buf__printf(out, " type %u, flags %u, id %u", bpf.type, bpf.flags, bpf.id);
		break;
	case PERF_RECORD_TEXT_POKE:
		describe_text_poke(record, out);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		buf__printf(out, " cookie %#" PRIx64 " nr %" PRIu64, first, cursor__u64(&cur));
		break;
	case RECORD_BPF_METADATA:
		cur = record__body(record);
		buf__puts(out, " prog ");
		add_name(cursor__str(&cur), out);
		break;
	default:
		break;
	}
}

void dump__describe(const struct record *record, struct buf *out)
{
	if (record_type__name(record->type))
		buf__printf(out, "PERF_RECORD_%s", record_type__name(record->type));
	else
		buf__printf(out, "PERF_RECORD_UNKNOWN type %u", record->type);
	describe_details(record, out);
	buf__putc(out, '\n');
}
