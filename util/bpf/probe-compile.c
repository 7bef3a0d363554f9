// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe-compile.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/paths.h"
#include "base/str.h"
#include "bpf/kernel-types.h"
#include "bpf/probe-ir.h"
#include "bpf/probe-rehearsal.h"

#define MAX_TRIES    8
#define SECTION_ROOM (UINT64_C(1) << 32)

/* SHARED_BASE is far from all that the kernel maps by itself. */
#ifdef __aarch64__
#define ARCH_FLAGS  "-D__TARGET_ARCH_arm64 -D__aarch64__ -idirafter /usr/include/aarch64-linux-gnu"
#define SHARED_BASE UINT64_C(0x2000000000)
#else
#define ARCH_FLAGS  "-D__TARGET_ARCH_x86 -D__x86_64__ -idirafter /usr/include/x86_64-linux-gnu"
#define SHARED_BASE UINT64_C(0x200000000000)
#endif

/* For a clang that has a sysroot of its own, as conda's does. */
#define SYSTEM_HEADERS " -idirafter /usr/include"

#define FRONT_FLAGS                                                                                                 \
	"-O2 -Wall -Wno-unused-function -Werror=implicit-function-declaration -fno-stack-protector -Ulinux -Uunix " \
	"-S -emit-llvm -Xclang -disable-llvm-passes -fno-discard-value-names -o - " ARCH_FLAGS                      \
		SYSTEM_HEADERS

struct compiler {
	const struct compile_options *options;
	const char *path, *include_dir;
	typeof(liveperf_clang_main) *module; /* NULL for the command */
	bool expects_hooks;		     /* a guess from the text, to start on them early */
	int types_fd;
	struct probe_image *image;
	struct arena arena;
};

/*
 * Told that it is on x86, glibc 2.41 declares a type of float that BPF lacks, and has no use for.
 */
#define BPF_PARSE_FLAGS	 "-target bpf -g -D__float128=double -D__TC__=__DC__"
#define HOST_PARSE_FLAGS "-fPIC -w"
#define BPF_CODE_FLAGS	 "-target bpf -O2 -c -o - -x ir"

/* A run of the front end, and the file in which it lists what it read. */
struct parse {
	struct job job;
	int rule_fd;
};

int clang_module__find(const char *name, void **function)
{
	__autofree char *path = paths__resource(CLANG_MODULE);
	void *module = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;

	*function = module ? dlsym(module, name) : NULL;
	return *function ? 0 : -ENOTSUP;
}

static bool is_shared_section(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = btf__name_by_offset(btf, type->name_off);

	return btf_is_datasec(type) && (str__starts(name, ".data") || !strcmp(name, ".bss"));
}

bool probe__shared_section(const struct btf *btf, u32 id, u64 *address)
{
	if (!is_shared_section(btf, id))
		return false;
	*address = SHARED_BASE;
	while (--id)
		*address += is_shared_section(btf, id) ? SECTION_ROOM : 0;
	return true;
}

/* Starts clang on @input, or on the source if that is NULL. */
static void compiler__start(struct compiler *compiler, const char *flags, const struct buf *input,
			    struct job *job)
{
	str_vec args = { 0 };

	vec__push(&args, compiler->options->clang_path ?: "clang");
	str__split(flags, " ", &compiler->arena, &args);
	if (!input) {
		vec__push(&args, arena__printf(&compiler->arena, "-I%s", compiler->include_dir));
		vec__push(&args, arena__printf(&compiler->arena,
					       "-DLIVEPERF_KERNEL_TYPES=\"/proc/self/fd/%d\"",
					       compiler->types_fd));
		vec__for_each(flag, &compiler->options->flags)
			str__split(*flag, " \t", &compiler->arena, &args);
	}
	vec__push(&args, input ? "-" : compiler->path);
	job__start(job, compiler->module, &args, input ? buf__span(input) : (struct span){ 0 });
}

/*
 * Most of the time that a small probe takes in the code generator goes to starting that up. With a
 * CPU to spare, it does so while the probe is parsed. Otherwise @job stays as it is.
 */
static void compiler__start_bpf_ahead(struct compiler *compiler, struct job *job)
{
	str_vec args = { 0 };

	if (!compiler->module || parallel__workers() < 2)
		return;
	str__split("clang " BPF_CODE_FLAGS " -", " ", &compiler->arena, &args);
	job__start_ahead(job, compiler->module, &args, probe_rehearsal__assembly());
}

static void compiler__start_parse(struct compiler *compiler, const char *flags, struct parse *parse)
{
	parse->rule_fd = memory_file__create((struct span){ 0 });
	compiler__start(compiler,
			arena__printf(&compiler->arena,
				      "%s " FRONT_FLAGS " -MD -MT x -MF /proc/self/fd/%d", flags,
				      parse->rule_fd),
			NULL, &parse->job);
}

/* With no @assembly the result is not wanted, and nor are its complaints. */
static int compiler__finish_parse(struct compiler *compiler, struct parse *parse,
				  struct buf *assembly)
{
	struct buf *messages = assembly ? &compiler->image->parts[PART_MESSAGES] : NULL;
	int ret = job__finish(&parse->job, assembly, messages);
	struct buf rule = { 0 };

	memory_file__take(parse->rule_fd, &rule);
	if (assembly)
		probe_image__add_dependencies(compiler->image, buf__str(&rule));
	buf__exit(&rule);
	return ret;
}

static void compiler__find_shared(struct compiler *compiler, struct shared_variables *shared)
{
	const struct buf *bytes = &compiler->image->parts[PART_BPF];
	struct bpf_object *object = bpf_object__open_mem(bytes->data, bytes->len, NULL);
	const struct btf *btf = object ? bpf_object__btf(object) : NULL;
	u64 address;

	for (u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *section = btf__type_by_id(btf, id);

		if (!probe__shared_section(btf, id, &address))
			continue;
		for (u32 i = 0; i < btf_vlen(section); i++) {
			const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
			const char *name = btf__name_by_offset(
				btf, btf__type_by_id(btf, place->type)->name_off);

			if (strpool__intern(&shared->names, name, strlen(name)) ==
			    shared->addresses.nr)
				vec__push(&shared->addresses, address + place->offset);
		}
	}
	bpf_object__close(object);
}

static int compiler__finish_bpf(struct compiler *compiler, struct job *bpf)
{
	struct buf *parts = compiler->image->parts;

	return bpf->pid ? job__finish(bpf, &parts[PART_BPF], &parts[PART_MESSAGES]) : 0;
}

/* Variables get their addresses from the BPF object, so only hooks that may use one wait for it. */
static int compiler__build_hooks(struct compiler *compiler, const char *assembly, struct job *bpf)
{
	struct buf *parts = compiler->image->parts, half = { 0 };
	struct shared_variables shared = { 0 };
	struct job host;
	int ret = 0;

	if (probe_ir__may_share(assembly)) {
		ret = compiler__finish_bpf(compiler, bpf);
		if (ret)
			return ret;
		compiler__find_shared(compiler, &shared);
	}
	probe_ir__for_host(assembly, &shared, &half);
	compiler__start(compiler,
			compiler->module ?
				"-O2 -fPIC -c -o - -x ir" :
				"-O2 -fPIC -shared -Wl,-Bsymbolic -o /proc/self/fd/1 -x ir",
			&half, &host);
	ret = job__finish(&host, &parts[compiler->module ? PART_HOST_OBJECT : PART_HOST_LIBRARY],
			  &parts[PART_MESSAGES]);
	strpool__exit(&shared.names);
	vec__exit(&shared.addresses);
	buf__exit(&half);
	return ret;
}

/* The two targets are compiled side by side. */
static int compiler__build(struct compiler *compiler)
{
	struct buf *hooks = &compiler->image->parts[PART_HOOKS], whole = { 0 }, half = { 0 };
	struct parse for_bpf, for_host = { 0 };
	struct job bpf = { 0 };
	int ret;

	compiler__start_parse(compiler, BPF_PARSE_FLAGS, &for_bpf);
	if (compiler->expects_hooks)
		compiler__start_parse(compiler, HOST_PARSE_FLAGS, &for_host);
	compiler__start_bpf_ahead(compiler, &bpf);
	ret = compiler__finish_parse(compiler, &for_bpf, &whole);
	if (!ret) {
		probe_ir__for_bpf(buf__str(&whole), &half, hooks);
		if (bpf.pid)
			job__give_input(&bpf, buf__span(&half));
		else
			compiler__start(compiler, BPF_CODE_FLAGS, &half, &bpf);
	} else if (bpf.pid) {
		job__call_off(&bpf);
	}
	if (hooks->len) {
		if (!compiler->expects_hooks)
			compiler__start_parse(compiler, HOST_PARSE_FLAGS, &for_host);
		whole.len = 0;
		ret = compiler__finish_parse(compiler, &for_host, &whole);
		if (!ret)
			ret = compiler__build_hooks(compiler, buf__str(&whole), &bpf);
	} else if (compiler->expects_hooks) {
		compiler__finish_parse(compiler, &for_host, NULL);
	}
	ret = compiler__finish_bpf(compiler, &bpf) ?: ret;
	buf__exit(&whole);
	buf__exit(&half);
	return ret;
}

/* The module, and failing that the command. Only one of them gets to complain. */
static int compiler__build_somehow(struct compiler *compiler, struct diag *diag)
{
	struct probe_image *image = compiler->image, second = { 0 };
	int first = compiler->module ? compiler__build(compiler) : -ENOTSUP;
	int ret = first;

	if (first && compiler->module)
		diag__debug(diag, "%s: the module failed (%s): %.500s", compiler->path,
			    first == -EINVAL ? "errors" : "it crashed",
			    buf__str(&image->parts[PART_MESSAGES]));
	if (first) {
		compiler->module = NULL;
		compiler->image = &second;
		ret = compiler__build(compiler);
		compiler->image = image;
		if (ret == -ENOEXEC && first == -EINVAL) {
			probe_image__exit(&second);
			return first;
		}
		probe_image__exit(image);
		*image = second;
	}
	if (!ret)
		diag__debug(diag, "%s: compiled by the %s", compiler->path,
			    first ? "clang command" : "module");
	return ret;
}

static void compiler__load_module(void *ctx)
{
	struct compiler *compiler = ctx;

	if (!compiler->options->clang_path)
		clang_module__find("liveperf_clang_main", (void **)&compiler->module);
}

static int compiler__try(struct compiler *compiler, const struct strpool *yielded,
			 struct diag *diag, struct error *err)
{
	struct task loader = { 0 };
	struct buf types = { 0 };
	int ret;

	task__start(&loader, compiler__load_module, compiler);
	ret = kernel_types__write(compiler->path, yielded, &types, err);
	task__wait(&loader);
	if (!ret) {
		compiler->types_fd = memory_file__create(buf__span(&types));
		ret = compiler__build_somehow(compiler, diag);
		close(compiler->types_fd);
		if (ret == -EINVAL)
			error__format(err, "%s: it does not compile", compiler->path);
		else if (ret)
			error__format(
				err,
				"%s: cannot run %s to compile it; install clang, or give --clang-path",
				compiler->path, compiler->options->clang_path ?: "clang");
	}
	buf__exit(&types);
	return ret;
}

/* Only the compiler knows which of the kernel's names a header of the C library has too. */
static int compiler__compile(struct compiler *compiler, struct diag *diag, struct error *err)
{
	struct strpool yielded = { 0 };
	int ret, tries = 0;

	if (!compiler->include_dir)
		return error__set(err, -ENOENT, "liveperf.h is not installed; run make install");
	do {
		probe_image__exit(compiler->image);
		ret = compiler__try(compiler, &yielded, diag, err);
	} while (ret == -EINVAL && ++tries < MAX_TRIES &&
		 kernel_types__find_clashes(buf__str(&compiler->image->parts[PART_MESSAGES]),
					    &yielded));
	strpool__exit(&yielded);
	return ret;
}

int probe_image__compile(struct probe_image *image, const char *path,
			 const struct compile_options *options, struct diag *diag,
			 struct error *err)
{
	__autofree char *include_dir = paths__resource("scripts/probes/include");
	struct compiler compiler = {
		.options = options, .path = path, .include_dir = include_dir, .image = image
	};
	struct buf key = { 0 };
	int ret = probe_key__make(&key, path, options);

	compiler.expects_hooks =
		!ret && memmem(key.data, key.len, "perfhook:", strlen("perfhook:"));
	if (ret)
		error__format(err, "%s: %s; name a probe's source", path, strerror(-ret));
	else if (probe_image__recall(image, &key))
		diag__debug(diag, "%s: found in the cache", path);
	else if (!(ret = compiler__compile(&compiler, diag, err)))
		probe_image__remember(image, &key);
	buf__exit(&key);
	arena__exit(&compiler.arena);
	return ret;
}
