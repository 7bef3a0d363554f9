// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/kernel-types.h"

#include <bpf/btf.h>
#include <ctype.h>
#include <stdio.h>

#include "base/file.h"
#include "base/str.h"
#include "base/strpool.h"

#define MAX_FILES 64

/* What liveperf.h and libbpf's headers take for granted. */
static const char always[] =
	"__u8 __s8 __u16 __s16 __u32 __s32 __u64 __s64 __be16 __be32 __wsum u8 u16 u32 u64 s8 s16 s32 s64 "
	"struct pt_regs struct user_pt_regs BPF_ANY BPF_MAP_TYPE_HASH BPF_F_CURRENT_CPU";

/* The compiler's or the C library's meaning of these prevails. */
static const char *const shared_names[] = {
	"bool",	     "true",	  "false",   "size_t",	 "wchar_t",   "ptrdiff_t", "dev_t",
	"off_t",     "loff_t",	  "fd_set",  "timer_t",	 "nlink_t",   "blkcnt_t",  "sigset_t",
	"siginfo_t", "sigval_t",  "int64_t", "uint64_t", "u_int64_t", "timezone",  "rusage",
	"rlimit",    "sigaction", "sigval",  "stat",	 "tm",	      "va_list",
};

struct chooser {
	struct btf *btf;
	struct btf_dump *dump;
	struct strpool words, tags, own_tags, files;
	bool *chosen, has_usdt;
	u32 pid_offset;
};

static void chooser__read(struct chooser *chooser, const char *path);

static void chooser__scan(struct chooser *chooser, const char *text, const char *path)
{
	bool after_keyword = false;

	chooser->has_usdt |= !!strstr(text, "\"usdt");
	while (*text) {
		const char *word = text, *next;
		size_t len;

		if (str__starts(text, "/*") || str__starts(text, "//")) {
			text = strstr(text + 2, text[1] == '*' ? "*/" : "\n") ?: "";
			continue;
		}
		if (*text == '"') {
			text += 1 + strcspn(text + 1, "\"\n");
			text += !!*text;
			continue;
		}
		while (isalnum((u8)*text) || *text == '_')
			text++;
		len = text - word;
		if (!len) {
			text++;
			continue;
		}
		next = text + strspn(text, " \t\n");
		strpool__intern(!after_keyword ? &chooser->words :
				*next == '{'   ? &chooser->own_tags :
						 &chooser->tags,
				word, len);
		after_keyword = *next != '{' && ((len == 6 && str__starts(word, "struct")) ||
						 (len == 5 && str__starts(word, "union")) ||
						 (len == 4 && str__starts(word, "enum")));
		if (len == 7 && str__starts(word, "include") && *next == '"') {
			__autofree char *included = xasprintf(
				"%.*s%.*s", next[1] == '/' ? 0 : (int)(str__basename(path) - path),
				path, (int)strcspn(next + 1, "\""), next + 1);

			chooser__read(chooser, included);
		}
	}
}

static void chooser__read(struct chooser *chooser, const char *path)
{
	size_t known = chooser->files.strings.nr;
	struct buf text = { 0 };

	if (known < MAX_FILES && strpool__intern(&chooser->files, path, strlen(path)) == known &&
	    !file__read(path, 1 << 24, &text))
		chooser__scan(chooser, buf__str(&text), path);
	buf__exit(&text);
}

static bool chooser__knows(const struct chooser *chooser, const struct strpool *pool,
			   u32 name_offset)
{
	const char *name = btf__name_by_offset(chooser->btf, name_offset);

	return name_offset && strpool__find(pool, name, strlen(name)) != NO_ID;
}

static void chooser__choose(struct chooser *chooser, u32 id)
{
	const struct btf_type *type = btf__type_by_id(chooser->btf, id);

	if (!id || chooser->chosen[id] ||
	    chooser__knows(chooser, &chooser->own_tags, type->name_off))
		return;
	chooser->chosen[id] = true;
	if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type))
		chooser__choose(chooser, type->type);
	else if (btf_is_array(type))
		chooser__choose(chooser, btf_array(type)->type);
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (!member->name_off || chooser__knows(chooser, &chooser->words, member->name_off))
			chooser__choose(chooser, member->type);
	}
	if (type->name_off || btf_is_any_enum(type))
		btf_dump__dump_type(chooser->dump, id);
}

/* Each is its name and one word of value, or two; the headers of Linux 5 know only the first. */
static u32 enumerator_name(const struct btf_type *type, size_t index)
{
	const u32 *words = (const u32 *)(type + 1);

	return words[index * (btf_is_enum(type) ? 2 : 3)];
}

static void chooser__consider(struct chooser *chooser, u32 id)
{
	const struct btf_type *type = btf__type_by_id(chooser->btf, id);
	const char *name = btf__name_by_offset(chooser->btf, type->name_off);
	bool wanted = false;

	if (btf_is_typedef(type))
		wanted = chooser__knows(chooser, &chooser->words, type->name_off);
	else if (btf_is_composite(type) || btf_is_any_enum(type))
		wanted = chooser__knows(chooser, &chooser->tags, type->name_off);
	for (u32 i = 0; btf_is_any_enum(type) && !wanted && i < btf_vlen(type); i++)
		wanted = chooser__knows(chooser, &chooser->words, enumerator_name(type, i));
	if (wanted)
		chooser__choose(chooser, id);
	if (!btf_is_struct(type) || chooser->pid_offset || strcmp(name, "task_struct"))
		return;
	for (u32 i = 0; i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(chooser->btf, btf_members(type)[i].name_off),
			    "pid"))
			chooser->pid_offset = btf_member_bit_offset(type, i) / 8;
	}
}

static __printf(2, 0) void add_text(void *out, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	buf__puts(out, text);
	free(text);
}

int kernel_types__write(const char *path, const struct strpool *yielded, struct buf *out,
			struct error *err)
{
	struct chooser chooser = { .btf = btf__load_vmlinux_btf() };
	str_vec renamed = { 0 };

	if (!chooser.btf)
		return error__set(
			err, -ENOENT,
			"/sys/kernel/btf/vmlinux: cannot read it; probes need a kernel with CONFIG_DEBUG_INFO_BTF");
	chooser.dump = btf_dump__new(chooser.btf, add_text, out, NULL);
	if (!chooser.dump)
		out_of_memory();
	chooser.chosen = xcalloc(btf__type_cnt(chooser.btf), sizeof(bool));
	chooser__scan(&chooser, always, "");
	chooser__read(&chooser, path);

	buf__puts(
		out,
		"#define __VMLINUX_H__\n#pragma clang system_header\n#ifdef __bpf__\n"
		"#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)\n#endif\n");
	for (size_t i = 0; i < ARRAY_SIZE(shared_names); i++)
		vec__push(&renamed, shared_names[i]);
	for (size_t i = 0; i < yielded->strings.nr; i++)
		vec__push(&renamed, strpool__str(yielded, i));
	vec__for_each(name, &renamed)
		buf__printf(out, "#pragma push_macro(\"%1$s\")\n#define %1$s %1$s___kernel\n",
			    *name);
	for (u32 id = 1; id < btf__type_cnt(chooser.btf); id++)
		chooser__consider(&chooser, id);
	vec__for_each(name, &renamed)
		buf__printf(out, "#pragma pop_macro(\"%s\")\n", *name);
	buf__printf(
		out,
		"#ifdef __bpf__\n#pragma clang attribute pop\n#endif\n#define LIVEPERF_PID_OFFSET %u\n%s",
		chooser.pid_offset, chooser.has_usdt ? "#define LIVEPERF_USDT\n" : "");

	btf_dump__free(chooser.dump);
	btf__free(chooser.btf);
	free(chooser.chosen);
	vec__exit(&renamed);
	strpool__exit(&chooser.words);
	strpool__exit(&chooser.tags);
	strpool__exit(&chooser.own_tags);
	strpool__exit(&chooser.files);
	return 0;
}

bool kernel_types__find_clashes(const char *messages, struct strpool *yielded)
{
	size_t before = yielded->strings.nr;

	for (const char *at = messages; (at = strstr(at, "error: redefinition of "));) {
		at += strcspn(at, "'\n");
		if (*at == '\'')
			strpool__intern(yielded, at + 1, strcspn(at + 1, "'\n"));
	}
	return yielded->strings.nr > before;
}
