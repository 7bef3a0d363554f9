// SPDX-License-Identifier: GPL-2.0-only
#include "record/member-spool.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "format/bundle.h"
#include "record/slice.h"

#define MAX_PENDING   (512 << 10)
#define SEVERAL_LIVES 0

struct spooled_part {
	u64 tag, offset, size;
};

struct spooled_member {
	pid_t pid;
	size_t undated_length; /* of its name */
	bool has_bytes;
	VEC(struct spooled_part) parts;
};

void member_spool__exit(struct member_spool *spool)
{
	if (spool->has_file)
		close(spool->fd);
	buf__exit(&spool->pending);
	file_map__close(&spool->map);
	strpool__exit(&spool->names);
	vec__for_each(member, &spool->members)
		vec__exit(&member->parts);
	vec__exit(&spool->members);
	u64map__exit(&spool->dropped);
	u64map__exit(&spool->life_by_pid);
	*spool = (struct member_spool){ .output = spool->output };
}

void member_spool__note_process(struct member_spool *spool, pid_t pid, u64 born)
{
	u32 *life = u64map__slot(&spool->life_by_pid, (u32)pid);
	u32 hash = 1 + hash_u64(born) % (NO_ID - 1);

	*life = *life == NO_ID || *life == hash ? hash : SEVERAL_LIVES;
}

/* The bytes will end up beside the output anyway, whereas /tmp may be small, or be memory. */
static int member_spool__open(struct member_spool *spool)
{
	__autofree char *path = xstrdup(spool->output);
	int fd = open(dirname(path), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	spool->fd = fd < 0 ? file__open_scratch() : fd;
	spool->has_file = spool->fd >= 0;
	return min(spool->fd, 0);
}

static void member_spool__flush(struct member_spool *spool)
{
	if (!spool->error && !spool->has_file)
		spool->error = member_spool__open(spool);
	if (!spool->error)
		spool->error = file__write_all(spool->fd, spool->pending.data, spool->pending.len);
	spool->written += spool->error ? 0 : spool->pending.len;
	spool->pending.len = 0;
}

void member_spool__add(struct member_spool *spool, const struct member_id *id, u64 tag,
		       bool is_head, struct span bytes)
{
	__autofree char *dated = xasprintf(DATED_MEMBER_FORMAT, id->name, id->born);
	u32 index = strpool__intern(&spool->names, dated, strlen(dated));
	struct spooled_part part = { tag, spool->written + spool->pending.len, bytes.size }, *last;
	struct spooled_member *member;

	if (index == spool->members.nr)
		vec__push(&spool->members,
			  (struct spooled_member){ .pid = id->pid,
						   .undated_length = strlen(id->name) });
	member = &spool->members.items[index];
	member_spool__note_process(spool, id->pid, id->born);
	if (spool->error || (is_head && member->has_bytes))
		return;
	member->has_bytes |= bytes.size > 0;
	last = member->parts.nr ? vec__last(&member->parts) : NULL;
	if (last && last->tag == tag && (!part.size || last->offset + last->size == part.offset))
		last->size += part.size;
	else
		vec__push(&member->parts, part);
	buf__add(&spool->pending, bytes.data, bytes.size);
	if (spool->pending.len > MAX_PENDING)
		member_spool__flush(spool);
}

void member_spool__drop(struct member_spool *spool, u64 tag)
{
	u64map__add(&spool->dropped, tag);
}

static void member_spool__lend_member(const struct member_spool *spool, u32 index, struct span all,
				      struct slice *slice)
{
	const struct spooled_member *member = &spool->members.items[index];
	const char *dated = strpool__str(&spool->names, index);
	bool needs_date = u64map__get(&spool->life_by_pid, (u32)member->pid) == SEVERAL_LIVES;
	__autofree char *name =
		xstrndup(dated, needs_date ? strlen(dated) : member->undated_length);
	VEC(struct span) parts = { 0 };

	vec__for_each(part, &member->parts) {
		if (u64map__get(&spool->dropped, part->tag) == NO_ID &&
		    part->offset + part->size <= all.size)
			vec__push(&parts,
				  (struct span){ part->size ? all.data + part->offset : NULL,
						 part->size });
	}
	if (parts.nr)
		slice__borrow_member_parts(slice, name, parts.items, parts.nr);
	vec__exit(&parts);
}

void member_spool__lend(struct member_spool *spool, struct slice *slice)
{
	struct span all = buf__span(&spool->pending);

	if (spool->has_file) {
		int ret;

		member_spool__flush(spool);
		ret = file_map__from_fd(&spool->map, spool->fd);
		spool->error = spool->error ?: ret;
		all = (struct span){ spool->map.data, min(spool->map.size, spool->written) };
	}
	for (u32 i = 0; i < spool->members.nr; i++)
		member_spool__lend_member(spool, i, all, slice);
}
