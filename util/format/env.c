// SPDX-License-Identifier: GPL-2.0-only
#include "format/env.h"

#include <elf.h>
#include <sys/utsname.h>

#include "base/str.h"

const char *cursor__header_str(struct cursor *cur)
{
	struct cursor text = cursor__sub(cur, cursor__u32(cur));

	return cursor__str(&text);
}

static void env__set_arch(struct env *env, const char *arch)
{
	static const struct {
		const char *prefix;
		u16 machine;
		bool is_32bit;
	} arches[] = {
		{ .prefix = "x86_64", .machine = EM_X86_64 },
		{ .prefix = "amd64", .machine = EM_X86_64 },
		{ .prefix = "aarch64", .machine = EM_AARCH64 },
		{ .prefix = "arm64", .machine = EM_AARCH64 },
		{ .prefix = "arm", .machine = EM_ARM, .is_32bit = true },
		{ .prefix = "i", .machine = EM_386, .is_32bit = true },
		{ .prefix = "ppc64", .machine = EM_PPC64 },
		{ .prefix = "ppc", .machine = EM_PPC, .is_32bit = true },
		{ .prefix = "s390x", .machine = EM_S390 },
		{ .prefix = "riscv64", .machine = EM_RISCV },
		{ .prefix = "riscv32", .machine = EM_RISCV, .is_32bit = true },
		{ .prefix = "mips64", .machine = EM_MIPS },
		{ .prefix = "mips", .machine = EM_MIPS, .is_32bit = true },
		{ .prefix = "sparc64", .machine = EM_SPARCV9 },
		{ .prefix = "", .machine = EM_NONE },
	};
	size_t i = 0;

	while (!str__starts(arch, arches[i].prefix))
		i++;
	env->machine = arches[i].machine;
	env->is_32bit = arches[i].is_32bit;
}

void env__init(struct env *env, bool swap)
{
	struct utsname host;

	*env = (struct env){
		.swap = swap, .hostname = "", .os_release = "", .arch = "", .boot_id = ""
	};
	env->bpf = arena__alloc(&env->arena, sizeof(*env->bpf));
	bpf_store__init(env->bpf);
	if (!uname(&host))
		env__set_arch(env, host.machine);
}

void env__exit(struct env *env)
{
	if (env->bpf)
		bpf_store__exit(env->bpf);
	vec__exit(&env->build_ids);
	arena__exit(&env->arena);
}

void env__add_build_id(struct env *env, struct span record)
{
	struct build_id_entry entry;

	if (!build_id_entry__decode(record, env->swap, &entry))
		vec__push(&env->build_ids, entry);
}

static void env__add_build_ids(struct env *env, struct cursor *cur)
{
	while (cursor__left(cur) >= RECORD_HEADER_SIZE) {
		u16 size = load_u16(cur->pos + 6, cur->swap);
		const u8 *record = cursor__take(cur, size);

		if (!record || size < RECORD_HEADER_SIZE)
			return;
		env__add_build_id(env, (struct span){ record, size });
	}
}

void env__set_feature(struct env *env, u64 bit, struct span data)
{
	struct cursor cur = cursor__make(data.data, data.size, env->swap);

	if (bit >= FEATURE_MAX)
		return;
	env->features[bit] = (struct span){ cur.pos, data.size };
	switch (bit) {
	case FEATURE_BUILD_ID:
		env__add_build_ids(env, &cur);
		break;
	case FEATURE_HOSTNAME:
		env->hostname = cursor__header_str(&cur);
		break;
	case FEATURE_OSRELEASE:
		env->os_release = cursor__header_str(&cur);
		break;
	case FEATURE_ARCH:
		env->arch = cursor__header_str(&cur);
		env__set_arch(env, env->arch);
		break;
	case FEATURE_E_MACHINE:
		env->machine = cursor__u32(&cur) ?: env->machine;
		break;
	case FEATURE_BPF_PROG_INFO:
		bpf_store__decode_programs(env->bpf, data, env->swap);
		break;
	case FEATURE_BPF_BTF:
		bpf_store__decode_btfs(env->bpf, data, env->swap);
		break;
	case FEATURE_BOOT_ID:
	case FEATURE_OWN_BOOT_ID:
		env->boot_id = cursor__header_str(&cur);
		break;
	default:
		break;
	}
}

bool env__clock_offset(const struct env *env, u64 *offset)
{
	struct cursor cur = env__feature(env, FEATURE_CLOCK_DATA);
	u64 wall, clock;

	cursor__u64(&cur); /* the version and the clock's id */
	wall = cursor__u64(&cur);
	clock = cursor__u64(&cur);
	if (cur.overrun)
		return false;
	*offset = wall - clock;
	return true;
}
