// SPDX-License-Identifier: GPL-2.0-only
#include "host/maps-line.h"

#include <sys/mman.h>

#include "base/str.h"

bool maps_line__parse(char *line, struct maps_line *map)
{
	char *c;

	map->start = strtoull(line, &c, 16);
	if (*c != '-')
		return false;
	map->size = strtoull(c + 1, &c, 16) - map->start;
	if (strnlen(c, 6) < 6)
		return false;
	map->prot = (c[1] == 'r' ? PROT_READ : 0) | (c[2] == 'w' ? PROT_WRITE : 0) |
		    (c[3] == 'x' ? PROT_EXEC : 0);
	map->flags = c[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->pgoff = strtoull(c + 5, &c, 16);
	map->major = strtoul(c, &c, 16);
	if (*c != ':')
		return false;
	map->minor = strtoul(c + 1, &c, 16);
	map->inode = strtoull(c, &c, 10);
	c += strspn(c, " ");
	map->path = *c && !str__starts(c, "/anon_hugepage") ? c : "//anon";
	return true;
}

void maps_text__parse(char *text, pid_t pid, mmap_records *mappings)
{
	struct maps_line map;

	for (char *line; (line = strsep(&text, "\n"));) {
		if (!maps_line__parse(line, &map))
			continue;
		vec__push(mappings, (struct mmap_record){ .pid = pid,
							  .tid = pid,
							  .start = map.start,
							  .size = map.size,
							  .pgoff = map.pgoff,
							  .major = map.major,
							  .minor = map.minor,
							  .inode = map.inode,
							  .prot = map.prot,
							  .flags = map.flags,
							  .cpumode = PERF_RECORD_MISC_USER,
							  .path = map.path });
	}
}
