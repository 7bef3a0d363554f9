// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-kernel.h"

#include "base/str.h"
#include "format/kallsyms.h"
#include "object/dso/dso-elf.h"
#include "object/elf/kcore.h"
#include "object/locator.h"
#include "object/running-kernel.h"

#define MAX_KALLSYMS_SIZE ((size_t)1 << 30)

struct symbol_list {
	struct kallsyms kallsyms;
	struct buf text;
	struct located file;
};

/* The part that the kernel and a module have in common. */
struct kernel_image {
	struct dso *file; /* vmlinux or .ko */
	bool file_sought;
	u64 file_shift; /* from the file's offsets to the dso's */
};

struct kernel_dso {
	struct kernel_image image;
	struct kernel_source source;
	struct symbol_list list;
	u64 list_shift;
	bool list_has_modules;	  /* it is as old as the recording, or the user's own choice */
	struct symbol_list fresh; /* the running kernel's, for modules */
	u64 modules;		  /* their hash when it was loaded, if the locator is live */
	bool fresh_read, kcore_opened;
	struct kcore kcore;
};

struct module_dso {
	struct kernel_image image;
	const struct kallsyms *kallsyms;
	u64 start, end;
};

static void symbol_list__exit(struct symbol_list *list)
{
	kallsyms__exit(&list->kallsyms);
	buf__exit(&list->text);
	located__close(&list->file);
	*list = (struct symbol_list){ 0 };
}

/* Takes @text as the kernel's symbols if they can be placed; @exact if they need not move. */
static bool kernel_dso__take_list(struct kernel_dso *kernel, struct span text, bool exact)
{
	const struct kernel_source *source = &kernel->source;
	u64 ref = 0;

	kallsyms__parse(&kernel->list.kallsyms, text);
	if (source->ref_addr)
		ref = kallsyms__address(&kernel->list.kallsyms, source->ref_name);
	kernel->list_shift = ref ? source->ref_addr - ref : 0;
	if (kernel->list.kallsyms.symbols.nr && (ref || exact))
		return true;
	symbol_list__exit(&kernel->list);
	return false;
}

static bool kernel_dso__is_running(const struct dso *dso)
{
	const struct kernel_dso *kernel = dso->priv;
	struct build_id running;

	if (kernel->source.is_guest || dso->locator->symfs)
		return false;
	if (dso->id.build_id.size && running_kernel__build_id(NULL, &running))
		return build_id__equal(&dso->id.build_id, &running);
	return kernel->source.same_boot;
}

static bool kernel_dso__find_list(struct dso *dso)
{
	struct kernel_dso *kernel = dso->priv;
	struct symbol_list *list = &kernel->list;
	bool running = kernel_dso__is_running(dso), same_boot = running && kernel->source.same_boot;
	struct span kept;

	if (!kernel->source.is_guest && bundle__find(dso->locator->bundle, "kallsyms", &kept) &&
	    kernel_dso__take_list(kernel, kept, true))
		return kernel->list_has_modules = true;
	if (running && !running_kernel__saved_kallsyms(&list->file.map) &&
	    kernel_dso__take_list(kernel, (struct span){ list->file.map.data, list->file.map.size },
				  same_boot))
		return true;
	if (kernel->source.ref_addr && dso->id.build_id.size &&
	    !locator__open_kallsyms(dso->locator, &dso->id.build_id, &list->file) &&
	    kernel_dso__take_list(kernel, list->file.bytes, false))
		return true;
	if (!running || running_kernel__kallsyms(&list->text) ||
	    !kernel_dso__take_list(kernel, buf__span(&list->text), same_boot))
		return false;
	running_kernel__save_kallsyms(buf__span(&list->text));
	kernel->list_has_modules = same_boot;
	return true;
}

static bool kernel_dso__try_vmlinux(struct dso *dso, const char *path)
{
	struct kernel_dso *kernel = dso->priv;
	const struct kernel_source *source = &kernel->source;
	struct dso *file =
		dso_elf__new_vmlinux(&(struct dso_id){ .path = path,
						       .build_id = dso->id.build_id,
						       .named_by_user = path == source->vmlinux },
				     dso->locator);
	enum dso_status status = dso__load(file);
	u64 ref = 0, placed = source->ref_addr;

	if (!placed)
		placed = kallsyms__address(&kernel->list.kallsyms, source->ref_name);
	if (status == DSO_OK && dso_elf__symbol_address(file, source->ref_name, &ref) &&
	    (placed || path == source->vmlinux)) {
		kernel->image.file = file;
		kernel->image.file_shift = placed ? placed - ref : 0;
		return true;
	}
	if (path == source->vmlinux)
		diag__warn(dso->locator->diag,
			   "%s: %s, so it is not used; name the recorded kernel's vmlinux", path,
			   status == DSO_MISMATCH ? "its build-id is not the recorded kernel's" :
			   status == DSO_MISSING  ? "no such file" :
						    "no kernel symbols in it");
	dso__delete(file);
	return false;
}

static struct dso *kernel_dso__vmlinux(struct dso *dso)
{
	static const struct {
		const char *before, *after;
	} paths[] = {
		{ .before = "/usr/lib/debug/boot/vmlinux-", .after = "" },
		{ .before = "/usr/lib/debug/lib/modules/", .after = "/vmlinux" },
		{ .before = "/boot/vmlinux-", .after = "" },
		{ .before = "/lib/modules/", .after = "/build/vmlinux" },
	};
	struct kernel_dso *kernel = dso->priv;
	bool found = kernel->image.file_sought || kernel->source.ignore_vmlinux;

	kernel->image.file_sought = true;
	if (!found && kernel->source.vmlinux)
		found = kernel_dso__try_vmlinux(dso, kernel->source.vmlinux);
	/* With no build-id, a file that merely has the right name proves nothing. */
	if (!found && dso->id.build_id.size && dso->id.path[0] == '/')
		found = kernel_dso__try_vmlinux(dso, dso->id.path);
	for (size_t i = 0; !found && dso->id.build_id.size && i < ARRAY_SIZE(paths); i++)
		found = kernel_dso__try_vmlinux(
			dso, arena__printf(&dso->arena, "%s%s%s", paths[i].before,
					   kernel->source.os_release, paths[i].after));
	return kernel->image.file;
}

static void kernel_dso__load(struct dso *dso)
{
	struct kernel_dso *kernel = dso->priv;
	const struct kernel_source *source = &kernel->source;
	bool found;

	if (dso->locator->live)
		kernel->modules = running_kernel__hash_modules();
	if (source->kallsyms) {
		int ret = file__read(source->kallsyms, MAX_KALLSYMS_SIZE, &kernel->list.text);

		found = kernel->list_has_modules =
			!ret && kernel_dso__take_list(kernel, buf__span(&kernel->list.text), true);
		if (!found)
			diag__warn(dso->locator->diag,
				   "%s: %s; name a copy of /proc/kallsyms that root made",
				   source->kallsyms,
				   ret ? strerror(-ret) : "no symbol with an address in it");
	} else {
		found = (source->vmlinux && kernel_dso__vmlinux(dso)) || kernel_dso__find_list(dso);
	}
	dso->status = found || kernel_dso__vmlinux(dso) ? DSO_OK :
		      kernel_dso__is_running(dso)	? DSO_UNREADABLE :
							  DSO_MISSING;
}

static bool kernel_image__find_symbol(const struct kernel_image *image, u64 offset,
				      struct symbol *symbol)
{
	if (!image->file || !dso__find_symbol(image->file, offset - image->file_shift, symbol))
		return false;
	symbol->start += image->file_shift;
	symbol->end += image->file_shift;
	return true;
}

static bool kernel_dso__find_symbol(struct dso *dso, u64 addr, struct symbol *symbol)
{
	const struct kernel_dso *kernel = dso->priv;
	struct kallsyms_symbol found;

	if (!kernel->list.kallsyms.symbols.nr)
		return kernel_image__find_symbol(&kernel->image, addr, symbol);
	if (!kallsyms__find(&kernel->list.kallsyms, addr - kernel->list_shift, &found) ||
	    (found.module && (kernel->list_shift || !kernel->list_has_modules)))
		return false;
	*symbol = (struct symbol){ .start = found.start + kernel->list_shift,
				   .end = found.end + kernel->list_shift,
				   .name = dso__intern(dso, found.name, found.name_len) };
	return true;
}

static bool kernel_dso__read_memory(struct dso *dso, u64 addr, void *data, size_t size)
{
	struct kernel_dso *kernel = dso->priv;
	struct span copy = { 0 };

	if (!kernel->kcore_opened && !kernel->source.is_guest &&
	    (bundle__find(dso->locator->bundle, "kcore", &copy) ||
	     (kernel->source.same_boot && kernel_dso__is_running(dso)))) {
		kcore__open(&kernel->kcore, copy);
		kernel->kcore_opened = true;
	}
	return kcore__read(&kernel->kcore, addr, data, size);
}

bool dso_kernel__read_memory(struct dso *kernel, u64 addr, void *data, size_t size)
{
	bool held;

	pthread_mutex_lock(&kernel->lock);
	held = kernel_dso__read_memory(kernel, addr, data, size);
	pthread_mutex_unlock(&kernel->lock);
	return held;
}

static struct dso *module_dso__file(struct dso *dso)
{
	struct module_dso *module = dso->priv;
	const struct kernel_dso *kernel = dso->parent->priv;

	/* A module's path has its kernel's release in it, which in one boot is proof enough. */
	if (!module->image.file_sought &&
	    (dso->id.build_id.size || dso->locator->symfs || kernel->source.same_boot)) {
		module->image.file = dso_elf__new_module(&dso->id, dso->locator);
		dso->status = dso__load(module->image.file);
	}
	module->image.file_sought = true;
	return module->image.file;
}

static bool is_module(const struct dso *dso)
{
	return dso__traits(dso)->unloadable;
}

/*
 * Returns the vmlinux or the .ko, or NULL. The dso must be loaded and locked. Its status is about
 * its names, and so does not change if the file is missing.
 */
static struct dso *kernel_image__file(struct dso *dso)
{
	enum dso_status status = dso->status;
	struct dso *file = is_module(dso) ? module_dso__file(dso) : kernel_dso__vmlinux(dso);

	dso->status = status;
	return file;
}

static size_t kernel_image__find_lines(struct dso *dso, u64 offset, struct source_line *lines,
				       size_t max)
{
	const struct kernel_image *image = dso->priv;
	struct dso *file = kernel_image__file(dso);

	return file ? dso__find_lines(file, offset - image->file_shift, lines, max) : 0;
}

static ssize_t kernel_image__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	const struct module_dso *module = dso->priv;
	const struct kernel_image *image = dso->priv;
	struct dso *file;

	if (is_module(dso) ?
		    dso_kernel__read_memory(dso->parent, module->start + offset, data, size) :
		    kernel_dso__read_memory(dso, offset, data, size))
		return size;
	file = kernel_image__file(dso);
	return file ? dso__read(file, offset - image->file_shift, data, size) : -ENODATA;
}

static size_t kernel_image__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES])
{
	struct dso *file = kernel_image__file(dso);

	return file ? dso__files(file, files) : 0;
}

static enum lang kernel_image__lang(const struct dso *dso __maybe_unused)
{
	return LANG_KERNEL;
}

static const char *kernel_image__explain_no_code(struct dso *dso, u64 offset __maybe_unused)
{
	const char *remedy = is_module(dso) ? "give --symfs a root that has it" :
					      "give --vmlinux a file of that build";
	struct span copy;

	return arena__printf(
		&dso->arena,
		"no code: looked for %s in the recording's kcore, /proc/kcore, /usr/lib/debug, /boot, /lib/modules and the build-id cache; %s%s",
		dso->short_name,
		bundle__find(dso->locator->bundle, "kcore", &copy) ? "" :
								     "record with --kcore, or ",
		remedy);
}

static const char *kernel_dso__image_path(struct dso *dso)
{
	const struct dso *file = kernel_image__file(dso);

	return file ? file->id.path : dso->id.path;
}

static bool kernel_dso__find_build_id(struct dso *dso, struct build_id *id)
{
	const struct kernel_dso *kernel = dso->priv;

	return kernel->source.same_boot && running_kernel__build_id(NULL, id);
}

static size_t symbol_list__weight(const struct symbol_list *list)
{
	return list->text.len + located__weight(&list->file) + vec__weight(&list->kallsyms.symbols);
}

static size_t kernel_dso__weight(struct dso *dso)
{
	const struct kernel_dso *kernel = dso->priv;

	return symbol_list__weight(&kernel->list) + symbol_list__weight(&kernel->fresh) +
	       dso__weight(kernel->image.file);
}

static bool kernel_image__outlasts_recording(struct dso *dso)
{
	struct dso *file = ((const struct kernel_image *)dso->priv)->file;
	struct span member;

	return !bundle__find(dso->locator->bundle, "kallsyms", &member) &&
	       !bundle__find(dso->locator->bundle, "kcore", &member) &&
	       (!file || file->ops->outlasts_recording(file));
}

static bool kernel_image__is_current(const struct kernel_image *image)
{
	return !image->file || image->file->ops->can_stand_for(image->file, image->file);
}

/* A module that was loaded later is in none of the lists that have been read. */
static bool kernel_dso__can_stand_for(struct dso *dso, const struct dso *fresh)
{
	const struct kernel_dso *kernel = dso->priv, *other = fresh->priv;

	return kernel->source.ref_addr == other->source.ref_addr &&
	       kernel->source.same_boot == other->source.same_boot &&
	       !strcmp(kernel->source.ref_name, other->source.ref_name) &&
	       kernel->modules == running_kernel__hash_modules() &&
	       kernel_image__is_current(&kernel->image);
}

static void kernel_dso__release(struct dso *dso)
{
	struct kernel_dso *kernel = dso->priv;

	symbol_list__exit(&kernel->list);
	symbol_list__exit(&kernel->fresh);
	if (kernel->kcore_opened)
		kcore__close(&kernel->kcore);
	dso__delete(kernel->image.file);
	free(kernel);
}

struct dso *dso_kernel__new(const struct dso_id *id, const struct kernel_source *source,
			    struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .in_kernel = true, .named_by_kallsyms = true },
		.lang = kernel_image__lang,
		.find_build_id = kernel_dso__find_build_id,
		.load = kernel_dso__load,
		.find_symbol = kernel_dso__find_symbol,
		.find_lines = kernel_image__find_lines,
		.read = kernel_image__read,
		.explain_no_code = kernel_image__explain_no_code,
		.image_path = kernel_dso__image_path,
		.files = kernel_image__files,
		.weight = kernel_dso__weight,
		.outlasts_recording = kernel_image__outlasts_recording,
		.can_stand_for = kernel_dso__can_stand_for,
		.release = kernel_dso__release,
	};
	struct dso *dso = dso__new(id, &ops, locator);
	struct kernel_dso *kernel = dso->priv = xcalloc(1, sizeof(*kernel));

	kernel->source = *source;
	kernel->source.os_release = arena__strdup(&dso->arena, source->os_release);
	kernel->source.ref_name = arena__strdup(&dso->arena, source->ref_name);
	return dso;
}

/* The symbols that may say where modules were during the recording. */
static const struct kallsyms *kernel_dso__module_list(struct dso *dso)
{
	struct kernel_dso *kernel = dso->priv;

	dso__load(dso);
	if (kernel->list_has_modules)
		return &kernel->list.kallsyms;
	pthread_mutex_lock(&dso->lock);
	if (!kernel->fresh_read && kernel->source.same_boot && kernel_dso__is_running(dso) &&
	    !running_kernel__kallsyms(&kernel->fresh.text))
		kallsyms__parse(&kernel->fresh.kallsyms, buf__span(&kernel->fresh.text));
	kernel->fresh_read = true;
	pthread_mutex_unlock(&dso->lock);
	return &kernel->fresh.kallsyms;
}

static bool module_dso__find_listed(struct dso *dso, u64 addr, struct kallsyms_symbol *found)
{
	const struct module_dso *module = dso->priv;

	return module->kallsyms && kallsyms__find(module->kallsyms, addr, found) && found->module &&
	       found->start >= module->start && found->module_len + 2 == strlen(dso->short_name) &&
	       !memcmp(found->module, dso->short_name + 1, found->module_len);
}

/* Whether the list has this module where the recording has it, and not a later load nearby. */
static bool module_dso__is_listed(struct dso *dso)
{
	const struct module_dso *module = dso->priv;
	const struct kallsyms *list = module->kallsyms;
	size_t first = vec__count_at_most(&list->symbols, key, module->start - 1);
	struct kallsyms_symbol found;

	return first < list->symbols.nr &&
	       list->symbols.items[first].key < min(module->start + 256, module->end) &&
	       module_dso__find_listed(dso, list->symbols.items[first].key, &found);
}

static void module_dso__load(struct dso *dso)
{
	struct module_dso *module = dso->priv;

	module->kallsyms = kernel_dso__module_list(dso->parent);
	if (module_dso__is_listed(dso))
		return;
	module->kallsyms = NULL;
	dso->status = DSO_MISSING;
	module_dso__file(dso);
}

static bool module_dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	const struct module_dso *module = dso->priv;
	struct kallsyms_symbol found;

	if (!module->kallsyms)
		return kernel_image__find_symbol(&module->image, offset, symbol);
	if (!module_dso__find_listed(dso, module->start + offset, &found))
		return false;
	*symbol = (struct symbol){ .start = found.start - module->start,
				   .end = min(found.end, module->end) - module->start,
				   .name = dso__intern(dso, found.name, found.name_len) };
	return true;
}

static u64 module_dso__address(struct dso *dso, u64 offset)
{
	return ((const struct module_dso *)dso->priv)->start + offset;
}

static const char *module_dso__image_path(struct dso *dso)
{
	return dso->id.path;
}

static bool module_dso__find_build_id(struct dso *dso, struct build_id *id)
{
	struct dso *file;

	dso__load(dso);
	pthread_mutex_lock(&dso->lock);
	file = kernel_image__file(dso);
	pthread_mutex_unlock(&dso->lock);
	return file && dso__find_build_id(file, id);
}

static size_t module_dso__weight(struct dso *dso)
{
	return dso__weight(((const struct module_dso *)dso->priv)->image.file);
}

static bool module_dso__can_stand_for(struct dso *dso, const struct dso *fresh)
{
	const struct module_dso *module = dso->priv, *other = fresh->priv;

	return module->start == other->start && module->end == other->end &&
	       kernel_image__is_current(&module->image);
}

static void module_dso__release(struct dso *dso)
{
	dso__delete(((struct module_dso *)dso->priv)->image.file);
	free(dso->priv);
}

struct dso *dso_module__new(const struct dso_id *id, const char *name, u64 start, u64 end,
			    struct dso *kernel)
{
	static const struct dso_ops ops = {
		.traits = { .in_kernel = true, .unloadable = true, .named_by_kallsyms = true },
		.lang = kernel_image__lang,
		.find_build_id = module_dso__find_build_id,
		.load = module_dso__load,
		.find_symbol = module_dso__find_symbol,
		.find_lines = kernel_image__find_lines,
		.read = kernel_image__read,
		.address = module_dso__address,
		.explain_no_code = kernel_image__explain_no_code,
		.image_path = module_dso__image_path,
		.files = kernel_image__files,
		.weight = module_dso__weight,
		.outlasts_recording = kernel_image__outlasts_recording,
		.can_stand_for = module_dso__can_stand_for,
		.release = module_dso__release,
	};
	struct dso *dso = dso__new(id, &ops, kernel->locator);
	struct module_dso *module = dso->priv = xmalloc(sizeof(*module));

	*module = (struct module_dso){ .start = start, .end = end };
	dso->parent = kernel;
	dso->short_name = arena__strdup(&dso->arena, name);
	return dso;
}

struct span dso_kernel__kallsyms(struct dso *kernel)
{
	const struct kallsyms *with_modules = kernel_dso__module_list(kernel);
	const struct kernel_dso *priv = kernel->priv;

	return with_modules->symbols.nr ? with_modules->text : priv->list.kallsyms.text;
}
