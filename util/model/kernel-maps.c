// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's address space: its own text, modules, trampolines and the code that it makes. */
#include <stdio.h>

#include "base/str.h"
#include "model/machine-internal.h"
#include "object/dso/dso-bpf.h"
#include "object/dso/dso-kernel.h"

#define HOST_NAME	"[kernel.kallsyms]"
#define GUEST_NAME	"[guest.kernel.kallsyms"
#define TRAMPOLINE_NAME "__entry_SYSCALL_64_trampoline"
#define KSYMBOL_ALIGN	4
#define MAX_PAGE_SIZE	65536

static struct kernel *machine__kernel(struct machine *machine, s32 pid)
{
	u32 *index = u64map__slot(&machine->kernel_by_pid, (u32)pid);

	if (*index == NO_ID) {
		*index = machine->kernels.nr;
		vec__push(
			&machine->kernels,
			(struct kernel){ pid, machine__add_space(machine, pid, NO_ID), NO_ID, 0 });
	}
	return &machine->kernels.items[*index];
}

/* "[name]" for a module's path or name, as the kernel spells it; NULL if it is neither. */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *base = str__basename(path), *suffix = strstr(base, ".ko");
	char *name;

	if (path[0] == '[')
		return str__starts(path, "[kernel.") || str__starts(path, "[guest.") ? NULL : path;
	if (!suffix || (suffix[3] && suffix[3] != '.'))
		return NULL;
	name = arena__printf(arena, "[%.*s]", (int)(suffix - base), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The header lists the kernel under its mapping's name, or under the vmlinux that record saw. */
static const struct build_id_entry *machine__kernel_build_id(struct machine *machine,
							     const struct kernel *kernel)
{
	bool guest = kernel->pid != HOST_PID;

	vec__for_each(entry, &machine->recording->env.build_ids) {
		if (entry->cpumode ==
			    (guest ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_KERNEL) &&
		    (!guest || entry->pid == kernel->pid) &&
		    !module_name(&machine->arena, entry->path))
			return entry;
	}
	return NULL;
}

static u32 machine__kernel_dso(struct machine *machine, struct kernel *kernel,
			       const struct mmap_record *mmap)
{
	const struct machine_options *options = &machine->options;
	const char *bracket = mmap ? strchr(mmap->path, ']') : NULL;
	const struct build_id_entry *entry;
	bool guest = kernel->pid != HOST_PID;
	struct dso_id id = { .path = !guest ? HOST_NAME :
				     kernel->pid == DEFAULT_GUEST_PID ?
					      GUEST_NAME "]" :
					      arena__printf(&machine->arena, GUEST_NAME ".%d]",
							    kernel->pid) };
	const struct kernel_source source = {
		.kallsyms = guest ? options->guest_kallsyms : options->kallsyms,
		.vmlinux = guest ? options->guest_vmlinux : options->vmlinux,
		.ignore_vmlinux = options->ignore_vmlinux,
		.os_release = machine->recording->env.os_release,
		.ref_name = bracket && bracket[1] ? arena__strdup(&machine->arena, bracket + 1) :
						    "_text",
		.ref_addr = mmap ? mmap->pgoff : 0,
		.is_guest = guest,
		.same_boot = machine->options.origin.same_boot && !guest,
	};

	if (kernel->dso != NO_ID && !mmap)
		return kernel->dso;
	entry = machine__kernel_build_id(machine, kernel);
	if (entry) {
		id.path = entry->path;
		id.build_id = entry->id;
	}
	if (mmap && mmap->build_id.size)
		id.build_id = mmap->build_id;
	kernel->dso = *machine__dso_slot(machine, &id, hash_pair(source.ref_addr, kernel->pid));
	if (kernel->dso == NO_ID) {
		struct dso *dso = dso_kernel__new(&id, &source, machine->locator);

		if (strstr(id.path, "vmlinux") && !guest)
			dso->short_name = "[kernel.vmlinux]";
		kernel->dso = machine__add_dso(machine, dso);
		*machine__dso_slot(machine, &id, hash_pair(source.ref_addr, kernel->pid)) =
			kernel->dso;
	} else if (machine__is_series(machine)) {
		machine__share_kernel(machine, kernel->dso);
	}
	return kernel->dso;
}

static void machine__map_module(struct machine *machine, struct kernel *kernel,
				const struct mmap_record *mmap, const char *name)
{
	const struct build_id_entry *entry =
		machine__find_build_id(machine, mmap->path, kernel->pid != HOST_PID);
	struct dso_id id = { .path = mmap->path, .build_id = entry ? entry->id : mmap->build_id };
	u32 owner = machine__kernel_dso(machine, kernel, NULL);
	u32 *slot = machine__dso_slot(machine, &id, hash_pair(mmap->start, owner));

	if (*slot == NO_ID) {
		struct dso *dso = dso_module__new(&id, name, mmap->start, mmap->start + mmap->size,
						  machine->dsos.items[owner]);

		/* perf's script shows a module's path only if the header lists it. */
		dso->name = entry ? dso->name : dso->short_name;
		*slot = machine__add_dso(machine, dso);
	}
	machine__add_mapping(machine, kernel->space, mmap->start, mmap->size,
			     (struct mapping){ .dso = *slot, .bias = -mmap->start });
}

/* Old perf gave the kernel all addresses up to its modules, which may have come first. */
static void machine__map_text(struct machine *machine, struct kernel *kernel,
			      const struct mmap_record *mmap)
{
	struct mapping text = { .dso = machine__kernel_dso(machine, kernel, mmap) };
	size_t earlier = machine->spaces.items[kernel->space].mappings.nr;

	kernel->start = mmap->start;
	machine__add_mapping(machine, kernel->space, mmap->start,
			     mmap->start || mmap->size ? mmap->size : UINT64_MAX, text);
	for (size_t i = 0; earlier < 4096 && i < earlier; i++) {
		const struct space *space = &machine->spaces.items[kernel->space];
		struct range range = space->timeline.ranges.items[i];
		struct mapping mapping = space->mappings.items[i];
		const struct dso *dso =
			mapping.dso == NO_ID ? NULL : machine->dsos.items[mapping.dso];

		if (dso && dso__traits(dso)->unloadable && dso__traits(dso)->named_by_kallsyms &&
		    range.start - mmap->start < (mmap->size ?: UINT64_MAX))
			machine__add_mapping(machine, kernel->space, range.start,
					     range.end - range.start, mapping);
	}
}

void machine__map_kernel(struct machine *machine, const struct mmap_record *mmap)
{
	bool guest = mmap->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
	struct kernel *kernel = machine__kernel(machine, !guest		       ? HOST_PID :
							 mmap->pid == HOST_PID ? DEFAULT_GUEST_PID :
										 mmap->pid);

	if (str__starts(mmap->path, guest ? GUEST_NAME : "[kernel.kallsyms")) {
		machine__map_text(machine, kernel, mmap);
	} else if (!strcmp(mmap->path, TRAMPOLINE_NAME)) {
		/* Each CPU has a copy of one page of the text; pgoff says which, if it is an
		 * address. */
		const struct mapping copy = { .dso = machine__kernel_dso(machine, kernel, NULL),
					      .bias = (s64)mmap->pgoff < 0 ?
							      mmap->pgoff - mmap->start :
							      0 };

		machine__add_mapping(machine, kernel->space, mmap->start, mmap->size, copy);
	} else if (mmap->path[0] == '/' || mmap->path[0] == '[') {
		const char *name = module_name(&machine->arena, mmap->path);

		machine__map_module(machine, kernel, mmap, name ?: str__basename(mmap->path));
	}
}

/*
 * The kernel gives a trampoline the size of a page, though it is packed among programs. It really
 * ends before the next of them.
 */
static u32 machine__ksymbol_size(const struct machine *machine,
				 const struct ksymbol_record *ksymbol)
{
	bool padded = ksymbol->type == PERF_RECORD_KSYMBOL_TYPE_BPF &&
		      !str__starts(ksymbol->name, "bpf_prog_") && ksymbol->size <= MAX_PAGE_SIZE;

	for (u32 size = KSYMBOL_ALIGN; padded && size < ksymbol->size; size += KSYMBOL_ALIGN) {
		if (u64map__get(&machine->ksymbol_by_address, ksymbol->addr + size) != NO_ID)
			return size;
	}
	return ksymbol->size;
}

/* Each slice of a series announces it again. */
static u32 machine__ksymbol_dso(struct machine *machine, const struct ksymbol_record *ksymbol,
				struct dso *memory)
{
	u32 none = NO_ID, *slot = &none;

	if (machine__is_series(machine))
		slot = machine__dso_slot(machine, &(struct dso_id){ .path = ksymbol->name },
					 hash_pair(ksymbol->addr, ksymbol->size));
	if (*slot == NO_ID)
		*slot = machine__add_dso(machine, dso_bpf__new(ksymbol, memory, machine->locator));
	return *slot;
}

void machine__apply_ksymbol(struct machine *machine, const struct ksymbol_record *announced)
{
	struct ksymbol_record ksymbol = *announced;
	struct mapping mapping = { .dso = NO_ID, .bias = -ksymbol.addr };
	u32 kernel = machine->kernels.items[0].dso;
	/* Only what was there from the start is in a copy of the kernel's memory. */
	struct dso *memory =
		kernel != NO_ID && !machine->now.time ? machine->dsos.items[kernel] : NULL;

	ksymbol.size = machine__ksymbol_size(machine, announced);
	if (!(ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		mapping.dso = machine__ksymbol_dso(machine, &ksymbol, memory);
	*u64map__slot(&machine->ksymbol_by_address, ksymbol.addr) = mapping.dso;
	machine__add_mapping(machine, HOST_KERNEL_SPACE, ksymbol.addr, ksymbol.size, mapping);
}

/* The record comes after those that announce the program's functions. */
void machine__apply_bpf_event(struct machine *machine, const struct record *record)
{
	struct bpf_store *store = machine->slice->env.bpf;
	const struct bpf_program_info *program;
	struct bpf_function function;
	struct bpf_record event;

	if (bpf_record__decode(record, &event) || event.type != PERF_BPF_EVENT_PROG_LOAD)
		return;
	program = bpf_store__program(store, event.id);
	for (u32 i = 0; program && bpf_store__function(store, program, i, &function); i++) {
		u32 dso = u64map__get(&machine->ksymbol_by_address, function.addr);

		if (dso != NO_ID)
			dso_bpf__describe(machine->dsos.items[dso], &function);
	}
}

/* Each line of /proc/modules is "name size users dependencies state address". */
static void machine__map_guest_modules(struct machine *machine, const char *path)
{
	struct buf text = { 0 };
	str_vec lines = { 0 }, words = { 0 };
	int ret = file__read(path, 1 << 24, &text);

	if (ret)
		diag__warn(machine->locator->diag,
			   "%s: %s; name a copy of the guest's /proc/modules", path,
			   strerror(-ret));
	str__split(buf__str(&text), "\n", &machine->arena, &lines);
	vec__for_each(line, &lines) {
		struct mmap_record mmap = { .cpumode = PERF_RECORD_MISC_GUEST_KERNEL,
					    .pid = DEFAULT_GUEST_PID };

		words.nr = 0;
		str__split(*line, " \t", &machine->arena, &words);
		if (words.nr < 6 || str__to_u64(words.items[1], &mmap.size) ||
		    str__to_u64(words.items[5], &mmap.start))
			continue;
		mmap.path = arena__printf(&machine->arena, "[%s]", words.items[0]);
		machine__map_kernel(machine, &mmap);
	}
	vec__exit(&lines);
	vec__exit(&words);
	buf__exit(&text);
}

void machine__init_kernels(struct machine *machine)
{
	const struct machine_options *options = &machine->options;

	machine__kernel(machine, HOST_PID);
	if (options->guest_kallsyms || options->guest_vmlinux || options->guest_modules)
		machine__map_kernel(machine,
				    &(struct mmap_record){ .cpumode = PERF_RECORD_MISC_GUEST_KERNEL,
							   .pid = DEFAULT_GUEST_PID,
							   .path = GUEST_NAME "]" });
	if (options->guest_modules)
		machine__map_guest_modules(machine, options->guest_modules);
}
