// SPDX-License-Identifier: GPL-2.0-only
#include "record/probe-compile.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"
#include "format/bundle.h"
#include "record/clang/module.h"
#include "record/kernel-types.h"
#include "record/probe-ir.h"

#define MAX_SIZE     (256 << 20)
#define CANNOT_RUN   127
#define SECTION_ROOM (UINT64_C(1) << 32)

/* SHARED_BASE is far from all that the kernel maps by itself. */
#ifdef __aarch64__
#define ARCH_FLAGS  "-D__TARGET_ARCH_arm64 -D__aarch64__ -idirafter /usr/include/aarch64-linux-gnu"
#define SHARED_BASE UINT64_C(0x2000000000)
#else
#define ARCH_FLAGS  "-D__TARGET_ARCH_x86 -D__x86_64__ -idirafter /usr/include/x86_64-linux-gnu"
#define SHARED_BASE UINT64_C(0x200000000000)
#endif

#define FRONT_FLAGS                                                                                                 \
	"-O2 -Wall -Wno-unused-function -Werror=implicit-function-declaration -fno-stack-protector -Ulinux -Uunix " \
	"-S -emit-llvm -Xclang -disable-llvm-passes -fno-discard-value-names -o - " ARCH_FLAGS

static const char *const part_names[NR_PROBE_PARTS] = { "bpf",	   "hooks",    "object",
							"library", "messages", "dependencies",
							"key" };

struct compiler {
	const struct libbpf *lib;
	const struct compile_options *options;
	const char *path, *include_dir;
	typeof(liveperf_clang_main) *module; /* NULL for the command */
	int types_fd;
	struct probe_image *image;
	struct arena arena;
};

void probe_image__exit(struct probe_image *image)
{
	for (int i = 0; i < NR_PROBE_PARTS; i++)
		buf__exit(&image->parts[i]);
	*image = (struct probe_image){ 0 };
}

int clang_module__find(const char *name, void **function)
{
	__autofree char *path = paths__resource(CLANG_MODULE);
	void *module = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;

	*function = module ? dlsym(module, name) : NULL;
	return *function ? 0 : -ENOTSUP;
}

static bool is_shared_section(const struct libbpf *lib, const struct btf *btf, u32 id)
{
	const struct btf_type *type = lib->btf__type_by_id(btf, id);
	const char *name = lib->btf__name_by_offset(btf, type->name_off);

	return btf_is_datasec(type) && (str__starts(name, ".data") || !strcmp(name, ".bss"));
}

bool probe__shared_section(const struct libbpf *lib, const struct btf *btf, u32 id, u64 *address)
{
	if (!is_shared_section(lib, btf, id))
		return false;
	*address = SHARED_BASE;
	while (--id)
		*address += is_shared_section(lib, btf, id) ? SECTION_ROOM : 0;
	return true;
}

/* A file in memory that the compiler inherits. */
static int memory_file(struct span bytes)
{
	int fd = memfd_create("probe", 0);

	if (fd < 0 || file__write_all(fd, bytes.data, bytes.size) || lseek(fd, 0, SEEK_SET))
		out_of_memory();
	return fd;
}

static void take_file(int fd, struct buf *out)
{
	if (out && !lseek(fd, 0, SEEK_SET))
		file__read_fd(fd, MAX_SIZE, out);
	close(fd);
}

/* Runs @module, or else the command, in a child. -EINVAL if it says no. Frees @args. */
static int run(typeof(liveperf_clang_main) *module, str_vec *args, const struct buf *input,
	       struct buf *output, struct buf *messages)
{
	int fds[] = { memory_file(input ? buf__span(input) : (struct span){ 0 }),
		      memory_file((struct span){ 0 }), memory_file((struct span){ 0 }) };
	int status = -1;
	pid_t pid;

	vec__push(args, NULL);
	pid = fork();
	if (!pid) {
		for (int i = 0; i < 3; i++)
			dup2(fds[i], i);
		if (module)
			_exit(module(args->nr - 1, args->items));
		execvp(args->items[0], (char **)args->items);
		_exit(CANNOT_RUN);
	}
	if (pid > 0)
		waitpid(pid, &status, 0);
	vec__exit(args);
	take_file(fds[0], NULL);
	take_file(fds[1], status ? NULL : output);
	take_file(fds[2], messages);
	return !status						      ? 0 :
	       WIFEXITED(status) && WEXITSTATUS(status) != CANNOT_RUN ? -EINVAL :
									-ENOEXEC;
}

/* Runs clang on @input, or on the source if that is NULL. */
static int compiler__run(struct compiler *compiler, const char *flags, const struct buf *input,
			 struct buf *output)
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
	return run(compiler->module, &args, input, output, &compiler->image->parts[PART_MESSAGES]);
}

/* Where there is a linker, hooks from the cache can start without loading LLVM. */
static void compiler__link_for_cache(struct compiler *compiler)
{
	struct buf *parts = compiler->image->parts;
	str_vec args = { 0 };

	if (!parts[PART_HOST_OBJECT].len)
		return;
	str__split("ld -shared -Bsymbolic -o /proc/self/fd/1 /proc/self/fd/0 -l:libc.so.6", " ",
		   &compiler->arena, &args);
	run(NULL, &args, &parts[PART_HOST_OBJECT], &parts[PART_HOST_LIBRARY], NULL);
}

static u64 hash_file(const char *path)
{
	struct buf text = { 0 };
	u64 hash = file__read(path, MAX_SIZE, &text) ? 0 : hash_bytes(buf__str(&text), text.len);

	buf__exit(&text);
	return hash;
}

/* @rule is for make. */
static void add_dependencies(const char *rule, struct buf *out)
{
	struct buf path = { 0 };

	for (const char *c = strchrnul(rule, ':'); *c++;) {
		if (*c == '\\' && c[1] == '\n')
			continue;
		if (*c && *c != ' ' && *c != '\n') {
			c += (*c == '\\' && (c[1] == ' ' || c[1] == '#')) ||
			     (*c == '$' && c[1] == '$');
			buf__putc(&path, *c);
			continue;
		}
		if (path.len && !str__starts(buf__str(&path), "/proc/self/"))
			buf__printf(out, "%016" PRIx64 " %s\n", hash_file(path.data), path.data);
		path.len = 0;
	}
	buf__exit(&path);
}

static int compiler__parse(struct compiler *compiler, const char *flags, struct buf *assembly)
{
	int fd = memory_file((struct span){ 0 });
	int ret = compiler__run(compiler,
				arena__printf(&compiler->arena,
					      "%s " FRONT_FLAGS " -MD -MT x -MF /proc/self/fd/%d",
					      flags, fd),
				NULL, assembly);
	struct buf rule = { 0 };

	take_file(fd, &rule);
	add_dependencies(buf__str(&rule), &compiler->image->parts[PART_DEPENDENCIES]);
	buf__exit(&rule);
	return ret;
}

static void compiler__find_shared(struct compiler *compiler, struct shared_variables *shared)
{
	const struct buf *bytes = &compiler->image->parts[PART_BPF];
	const struct libbpf *lib = compiler->lib;
	struct bpf_object *object = lib->bpf_object__open_mem(bytes->data, bytes->len, NULL);
	const struct btf *btf = object ? lib->bpf_object__btf(object) : NULL;
	u64 address;

	for (u32 id = 1; btf && id < lib->btf__type_cnt(btf); id++) {
		const struct btf_type *section = lib->btf__type_by_id(btf, id);

		if (!probe__shared_section(lib, btf, id, &address))
			continue;
		for (u32 i = 0; i < btf_vlen(section); i++) {
			const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
			const char *name = lib->btf__name_by_offset(
				btf, lib->btf__type_by_id(btf, place->type)->name_off);

			if (strpool__intern(&shared->names, name, strlen(name)) ==
			    shared->addresses.nr)
				vec__push(&shared->addresses, address + place->offset);
		}
	}
	lib->bpf_object__close(object);
}

static int compiler__build(struct compiler *compiler)
{
	struct buf *parts = compiler->image->parts, whole = { 0 }, half = { 0 };
	struct shared_variables shared = { 0 };
	int ret = compiler__parse(compiler, "-target bpf -g", &whole);

	if (!ret) {
		probe_ir__for_bpf(buf__str(&whole), &half, &parts[PART_HOOKS]);
		ret = compiler__run(compiler, "-target bpf -O2 -c -o - -x ir", &half,
				    &parts[PART_BPF]);
	}
	whole.len = half.len = 0;
	if (!ret && parts[PART_HOOKS].len)
		ret = compiler__parse(compiler, "-fPIC -w", &whole);
	if (!ret && parts[PART_HOOKS].len) {
		compiler__find_shared(compiler, &shared);
		probe_ir__for_host(buf__str(&whole), &shared, &half);
		ret = compiler->module ?
			      compiler__run(compiler, "-O2 -fPIC -c -o - -x ir", &half,
					    &parts[PART_HOST_OBJECT]) :
			      compiler__run(
				      compiler,
				      "-O2 -fPIC -shared -Wl,-Bsymbolic -o /proc/self/fd/1 -x ir",
				      &half, &parts[PART_HOST_LIBRARY]);
	}
	strpool__exit(&shared.names);
	vec__exit(&shared.addresses);
	buf__exit(&whole);
	buf__exit(&half);
	return ret;
}

/* The module, and failing that the command. Only one of them gets to complain. */
static int compiler__build_somehow(struct compiler *compiler, struct diag *diag)
{
	struct probe_image *image = compiler->image, second = { 0 };
	int first = compiler->options->clang_path ? -ENOTSUP :
		    clang_module__find("liveperf_clang_main", (void **)&compiler->module) ?:
						    compiler__build(compiler);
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

static void add_identity(const char *path, struct buf *key)
{
	struct stat st;

	if (path && !stat(path, &st))
		buf__printf(key, "%s %jd %jd.%ld\n", path, (intmax_t)st.st_size,
			    (intmax_t)st.st_mtime, st.st_mtim.tv_nsec);
}

/* All that affects the result, but for included files, which an entry lists itself. */
static int compiler__make_key(struct compiler *compiler, struct buf *key)
{
	__autofree char *self = paths__self(), *module = paths__resource(CLANG_MODULE),
			*cwd = getcwd(NULL, 0);
	const char *clang = compiler->options->clang_path;
	str_vec dirs = { 0 };
	struct utsname host;

	uname(&host);
	buf__printf(key, "%s\n%s\n%s %s\n%s\n%s\n", compiler->path, cwd ?: "", host.release,
		    host.version, getenv("CPATH") ?: "", getenv("C_INCLUDE_PATH") ?: "");
	add_identity(self, key);
	add_identity(clang ?: module, key);
	str__split(getenv("PATH") ?: "", ":", &compiler->arena, &dirs);
	vec__for_each(dir, &dirs)
		add_identity(arena__printf(&compiler->arena, "%s/%s", *dir, clang ?: "clang"), key);
	vec__exit(&dirs);
	vec__for_each(flag, &compiler->options->flags)
		buf__printf(key, "%s\n", *flag);
	return file__read(compiler->path, MAX_SIZE, key);
}

static bool probe_image__recall(struct probe_image *image, const char *entry, const struct buf *key)
{
	struct bundle bundle = { 0 };
	struct buf bytes = { 0 };
	bool valid = !file__read(entry, MAX_SIZE, &bytes) &&
		     !bundle__parse(&bundle, buf__span(&bytes), NULL);
	struct span part;

	for (int i = 0; valid && i < NR_PROBE_PARTS; i++) {
		valid = bundle__find(&bundle, part_names[i], &part);
		if (valid)
			buf__add(&image->parts[i], part.data, part.size);
	}
	valid = valid && image->parts[PART_KEY].len == key->len &&
		!memcmp(image->parts[PART_KEY].data, key->data, key->len);
	for (char *rest = buf__str(&image->parts[PART_DEPENDENCIES]), *line;
	     valid && (line = strsep(&rest, "\n")) && *line;) {
		u64 hash = strtoull(line, &line, 16);

		valid = *line && hash == hash_file(line + 1);
	}
	bundle__exit(&bundle);
	buf__exit(&bytes);
	if (image->parts[PART_HOST_LIBRARY].len)
		image->parts[PART_HOST_OBJECT].len = 0;
	if (!valid)
		probe_image__exit(image);
	return valid;
}

static void probe_image__remember(const struct probe_image *image, const char *entry)
{
	struct buf out = { 0 };

	bundle__encode_header(&out);
	for (int i = 0; i < NR_PROBE_PARTS; i++) {
		bundle__encode_member_header(&out, part_names[i], image->parts[i].len);
		buf__add(&out, image->parts[i].data, image->parts[i].len);
		buf__align(&out, 8);
	}
	file__replace_entry(entry, 0600, buf__span(&out), NULL);
	buf__exit(&out);
}

static int compiler__compile(struct compiler *compiler, struct diag *diag, struct error *err)
{
	struct buf types = { 0 };
	int ret = compiler->include_dir ?
			  kernel_types__write(compiler->lib, compiler->path, &types, err) :
			  error__set(err, -ENOENT, "liveperf.h is not installed; run make install");

	if (!ret) {
		compiler->types_fd = memory_file(buf__span(&types));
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

int probe_image__compile(struct probe_image *image, const struct libbpf *lib, const char *path,
			 const struct compile_options *options, struct diag *diag,
			 struct error *err)
{
	__autofree char *include_dir = paths__resource("scripts/probes/include");
	__autofree char *cache = paths__cache_dir("probes"), *entry = NULL;
	struct compiler compiler = { .lib = lib,
				     .options = options,
				     .path = path,
				     .include_dir = include_dir,
				     .image = image };
	struct buf key = { 0 };
	int ret = compiler__make_key(&compiler, &key);

	if (cache)
		entry = xasprintf("%s/%016" PRIx64, cache, hash_bytes(key.data, key.len));
	if (ret) {
		error__format(err, "%s: %s; name a probe's source", path, strerror(-ret));
	} else if (entry && probe_image__recall(image, entry, &key)) {
		diag__debug(diag, "%s: found in the cache", path);
	} else if (!(ret = compiler__compile(&compiler, diag, err)) && entry) {
		buf__add(&image->parts[PART_KEY], key.data, key.len);
		compiler__link_for_cache(&compiler);
		probe_image__remember(image, entry);
	}
	buf__exit(&key);
	arena__exit(&compiler.arena);
	return ret;
}
