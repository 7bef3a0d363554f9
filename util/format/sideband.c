// SPDX-License-Identifier: GPL-2.0-only
#include "format/sideband.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/str.h"
#include "format/jit-marker.h"
#include "format/jitdump.h"

#define MISC_MMAP_BUILD_ID (1 << 14)
#define MMAP2_FIXED_SIZE   72
#define COMM_FIXED_SIZE	   16
#define TASK_SIZE	   32

static int cursor__status(const struct cursor *cur)
{
	return cur->overrun ? -EINVAL : 0;
}

int mmap_record__decode(const struct record *record, struct mmap_record *mmap)
{
	struct cursor cur = record__body(record);

	*mmap = (struct mmap_record){ .cpumode = record__cpumode(record) };
	mmap->pid = cursor__u32(&cur);
	mmap->tid = cursor__u32(&cur);
	mmap->start = cursor__u64(&cur);
	mmap->size = cursor__u64(&cur);
	mmap->pgoff = cursor__u64(&cur);
	if (record->type == PERF_RECORD_MMAP) {
		mmap->prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_EXEC;
	} else {
		struct cursor file = cursor__sub(&cur, 24);

		if (!(record->misc & MISC_MMAP_BUILD_ID)) {
			mmap->major = cursor__u32(&file);
			mmap->minor = cursor__u32(&file);
			mmap->inode = cursor__u64(&file);
			mmap->generation = cursor__u64(&file);
		} else if (!file.overrun) {
			build_id__set(&mmap->build_id, file.pos + 4, file.pos[0]);
		}
		mmap->prot = cursor__u32(&cur);
		mmap->flags = cursor__u32(&cur);
	}
	mmap->path = cursor__str(&cur);
	return cursor__status(&cur);
}

static void encode_header(u32 type, u16 misc, u16 size, bool swap, struct buf *out)
{
	buf__u32(out, load_u32(&type, swap));
	buf__u16(out, load_u16(&misc, swap));
	buf__u16(out, load_u16(&size, swap));
}

void comm_record__encode(const struct comm_record *comm, const struct evsel *evsel,
			 const struct sample *id, struct buf *out)
{
	size_t len = strnlen(comm->comm, PATH_MAX), padded = round_up(len + 1, 8);

	encode_header(PERF_RECORD_COMM, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
		      COMM_FIXED_SIZE + padded + sample_id__size(evsel), id->swap, out);
	buf__u32(out, load_u32(&comm->pid, id->swap));
	buf__u32(out, load_u32(&comm->tid, id->swap));
	buf__add(out, comm->comm, len);
	buf__fill(out, 0, padded - len);
	sample_id__encode(evsel, id, out);
}

void task_record__encode(u32 type, u16 misc, const struct task_record *task,
			 const struct evsel *evsel, const struct sample *id, struct buf *out)
{
	encode_header(type, misc, TASK_SIZE + sample_id__size(evsel), id->swap, out);
	buf__u32(out, load_u32(&task->pid, id->swap));
	buf__u32(out, load_u32(&task->ppid, id->swap));
	buf__u32(out, load_u32(&task->tid, id->swap));
	buf__u32(out, load_u32(&task->ptid, id->swap));
	buf__u64(out, load_u64(&task->time, id->swap));
	sample_id__encode(evsel, id, out);
}

void mmap_record__encode(const struct mmap_record *mmap, const struct evsel *evsel,
			 const struct sample *id, struct buf *out)
{
	size_t len = strnlen(mmap->path, PATH_MAX), padded = round_up(len + 1, 8);
	bool swap = id->swap;

	encode_header(PERF_RECORD_MMAP2,
		      mmap->cpumode | (mmap->build_id.size ? MISC_MMAP_BUILD_ID : 0),
		      MMAP2_FIXED_SIZE + padded + sample_id__size(evsel), swap, out);
	buf__u32(out, load_u32(&mmap->pid, swap));
	buf__u32(out, load_u32(&mmap->tid, swap));
	buf__u64(out, load_u64(&mmap->start, swap));
	buf__u64(out, load_u64(&mmap->size, swap));
	buf__u64(out, load_u64(&mmap->pgoff, swap));
	if (mmap->build_id.size) {
		buf__putc(out, mmap->build_id.size);
		buf__fill(out, 0, 3);
		buf__add(out, mmap->build_id.data, BUILD_ID_MAX);
	} else {
		buf__u32(out, load_u32(&mmap->major, swap));
		buf__u32(out, load_u32(&mmap->minor, swap));
		buf__u64(out, load_u64(&mmap->inode, swap));
		buf__u64(out, load_u64(&mmap->generation, swap));
	}
	buf__u32(out, load_u32(&mmap->prot, swap));
	buf__u32(out, load_u32(&mmap->flags, swap));
	buf__add(out, mmap->path, len);
	buf__fill(out, 0, padded - len);
	sample_id__encode(evsel, id, out);
}

bool mmap_record__is_nameless(const struct mmap_record *mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"[stack", "/SYSV",     "[heap]",
						NULL };

	return str__after_any(mmap->path, prefixes);
}

bool mmap_record__is_anonymous(const struct mmap_record *mmap)
{
	static const char *const named[] = { "/memfd:", "[anon:", "[anon_shmem:", "/dev/shm/",
					     NULL };

	return mmap_record__is_nameless(mmap) || str__after_any(mmap->path, named);
}

bool mmap_record__may_hold_jit_code(const struct mmap_record *mmap)
{
	return jitdump__is_marker(mmap->path) ||
	       (mmap->prot & PROT_EXEC && mmap_record__is_anonymous(mmap) &&
		!str__starts(mmap->path, GUARD_REPORT_PATH));
}

bool mmap_record__may_hold_foreign_code(const struct mmap_record *mmap)
{
	if (!(mmap->prot & PROT_EXEC))
		return false;
	if (mmap_record__is_anonymous(mmap))
		return true;
	return mmap->path[0] == '/' && (mmap->prot & PROT_WRITE || mmap->flags & MAP_SHARED ||
					!strstr(str__basename(mmap->path), ".so"));
}

bool mmap_record__has_same_file(const struct mmap_record *a, const struct mmap_record *b)
{
	size_t len = str__undeleted_length(a->path);

	return (!a->inode || !b->inode || a->inode == b->inode) &&
	       len == str__undeleted_length(b->path) && !memcmp(a->path, b->path, len);
}

int comm_record__decode(const struct record *record, struct comm_record *comm)
{
	struct cursor cur = record__body(record);

	comm->pid = cursor__u32(&cur);
	comm->tid = cursor__u32(&cur);
	comm->comm = cursor__str(&cur);
	comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return cursor__status(&cur);
}

int task_record__decode(const struct record *record, struct task_record *task)
{
	struct cursor cur = record__body(record);

	task->pid = cursor__u32(&cur);
	task->ppid = cursor__u32(&cur);
	task->tid = cursor__u32(&cur);
	task->ptid = cursor__u32(&cur);
	task->time = cursor__u64(&cur);
	return cursor__status(&cur);
}

struct words deferred_record__chain(const struct record *record)
{
	struct cursor cur = record__body(record);
	struct words chain;

	cursor__u64(&cur); /* the cookie */
	chain.nr = cursor__u64(&cur);
	chain.data = cursor__take_array(&cur, chain.nr, sizeof(u64));
	return chain.data ? chain : (struct words){ 0 };
}

void ksymbol_record__encode(const struct ksymbol_record *ksymbol, const struct evsel *evsel,
			    struct buf *out)
{
	size_t start = record__begin(out, PERF_RECORD_KSYMBOL, 0);

	buf__u64(out, ksymbol->addr);
	buf__u32(out, ksymbol->size);
	buf__u16(out, ksymbol->type);
	buf__u16(out, ksymbol->flags);
	buf__add(out, ksymbol->name, strlen(ksymbol->name) + 1);
	record__end(out, start, evsel, NULL);
}

int ksymbol_record__decode(const struct record *record, struct ksymbol_record *ksymbol)
{
	struct cursor cur = record__body(record);

	ksymbol->addr = cursor__u64(&cur);
	ksymbol->size = cursor__u32(&cur);
	ksymbol->type = cursor__u16(&cur);
	ksymbol->flags = cursor__u16(&cur);
	ksymbol->name = cursor__str(&cur);
	return cursor__status(&cur);
}

int bpf_record__decode(const struct record *record, struct bpf_record *bpf)
{
	struct cursor cur = record__body(record);

	bpf->type = cursor__u16(&cur);
	bpf->flags = cursor__u16(&cur);
	bpf->id = cursor__u32(&cur);
	return cursor__status(&cur);
}

int text_poke_record__decode(const struct record *record, struct text_poke_record *poke)
{
	struct cursor cur = record__body(record);

	poke->addr = cursor__u64(&cur);
	poke->old_bytes.size = cursor__u16(&cur);
	poke->new_bytes.size = cursor__u16(&cur);
	poke->old_bytes.data = cursor__take(&cur, poke->old_bytes.size);
	poke->new_bytes.data = cursor__take(&cur, poke->new_bytes.size);
	return cursor__status(&cur);
}

int time_conv__decode(const struct record *record, struct time_conv *conv)
{
	struct cursor cur = record__body(record);

	*conv = (struct time_conv){ 0 };
	conv->shift = cursor__u64(&cur);
	conv->mult = cursor__u64(&cur);
	conv->zero = cursor__u64(&cur);
	conv->usable = !cur.overrun && conv->mult && conv->shift < 64;
	if (cur.overrun)
		return -EINVAL;
	if (cursor__left(&cur)) {
		conv->cycles = cursor__u64(&cur);
		conv->mask = cursor__u64(&cur);
		conv->usable &= cursor__u8(&cur) != 0;
		conv->is_short = cursor__u8(&cur);
	}
	return 0;
}

u64 time_conv__apply(const struct time_conv *conv, u64 cycles)
{
	if (conv->is_short)
		cycles = conv->cycles + ((cycles - conv->cycles) & conv->mask);
	return conv->zero + (cycles >> conv->shift) * conv->mult +
	       ((cycles & (BIT(conv->shift) - 1)) * conv->mult >> conv->shift);
}

const char *record_type__name(u32 type)
{
	static const char *const kernel[] = { NULL,
					      "MMAP",
					      "LOST",
					      "COMM",
					      "EXIT",
					      "THROTTLE",
					      "UNTHROTTLE",
					      "FORK",
					      "READ",
					      "SAMPLE",
					      "MMAP2",
					      "AUX",
					      "ITRACE_START",
					      "LOST_SAMPLES",
					      "SWITCH",
					      "SWITCH_CPU_WIDE",
					      "NAMESPACES",
					      "KSYMBOL",
					      "BPF_EVENT",
					      "CGROUP",
					      "TEXT_POKE",
					      "AUX_OUTPUT_HW_ID",
					      "CALLCHAIN_DEFERRED" };
	static const char *const user[] = { "ATTR",	     "EVENT_TYPE",	"TRACING_DATA",
					    "BUILD_ID",	     "FINISHED_ROUND",	"ID_INDEX",
					    "AUXTRACE_INFO", "AUXTRACE",	"AUXTRACE_ERROR",
					    "THREAD_MAP",    "CPU_MAP",		"STAT_CONFIG",
					    "STAT",	     "STAT_ROUND",	"EVENT_UPDATE",
					    "TIME_CONV",     "FEATURE",		"COMPRESSED",
					    "FINISHED_INIT", "COMPRESSED2",	"BPF_METADATA",
					    "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN" };

	if (type < ARRAY_SIZE(kernel))
		return kernel[type];
	type -= RECORD_USER_TYPE_START;
	return type < ARRAY_SIZE(user) ? user[type] : NULL;
}
