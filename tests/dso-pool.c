// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-pool.h"

#include <sys/sysmacros.h>

#include "object/dso/dso-elf.h"
#include "object/dso/dso-kernel.h"
#include "object/locator.h"
#include "tests/programs.h"

static struct locator locator;
static struct dso_pool pool;

static void begin(size_t limit)
{
	locator__init(&locator, NULL);
	locator.live = true;
	dso_pool__init(&pool, limit);
}

static void end(void)
{
	dso_pool__exit(&pool);
	locator__exit(&locator);
}

static void build(const char *path, const char *function)
{
	test__run("echo 'int %s(void) { return 0; } int main(void) { }' | gcc -g -x c - -o %s",
		  function, path);
}

static struct dso_id id_of(const char *path)
{
	struct stat st;

	CHECK_EQ(stat(path, &st), 0);
	return (struct dso_id){ .path = path,
				.major = major(st.st_dev),
				.minor = minor(st.st_dev),
				.inode = st.st_ino };
}

/* A session of one dso, which must have @function. Returns whether the pool had the dso. */
static bool visit(struct dso_id id, const char *function)
{
	struct dso *dso = dso_pool__take(&pool, dso_elf__new(&id, &locator));
	bool was_kept = dso->loaded;
	u64 addr;

	CHECK(dso_elf__symbol_address(dso, function, &addr));
	dso_pool__give(&pool, &dso, 1);
	return was_kept;
}

static void test_changed_files(void)
{
	begin(SIZE_MAX);
	build("program", "first");
	CHECK(!visit(id_of("program"), "first"));
	CHECK(visit(id_of("program"), "first"));
	build("other", "second");
	test__run("cat other >program");
	CHECK(!visit(id_of("program"), "second"));
	CHECK(!visit((struct dso_id){ .path = "program" }, "second"));
	build("other", "third");
	test__run("mv other program");
	CHECK(!visit(id_of("program"), "third"));
	CHECK(!visit((struct dso_id){ .path = "program" }, "third"));
	end();
}

static void test_parts_of_a_live_file(void)
{
	struct source_line line;
	struct symbol symbol;
	struct dso_cfi cfi;
	struct dso_id id;
	struct dso *dso;
	u64 addr;

	begin(SIZE_MAX);
	test__run(
		"echo 'char big[32 << 20] = { 1 }; int main(void) { }' | gcc -g -pie -fPIE -x c - -o big");
	id = id_of("big");
	dso = dso_elf__new(&id, &locator);
	CHECK(dso_elf__symbol_address(dso, "main", &addr));
	test__run("touch big");
	CHECK(dso__find_cfi(dso, addr, &cfi));
	CHECK(dso__weight(dso) < 256 << 10);
	test__run(": >big");
	CHECK(dso__find_symbol(dso, addr, &symbol));
	CHECK_STR(symbol.name, "main");
	dso__find_lines(dso, addr, &line, 1);
	CHECK_EQ(dso__read(dso, 16 << 20, &addr, sizeof(addr)), 0);
	dso__delete(dso);
	end();
}

/* A process goes on running a program that an upgrade has replaced. */
static void test_replaced_but_mapped(void)
{
	struct dso_id id;

	begin(SIZE_MAX);
	build("program", "first");
	id = id_of("program");
	visit(id, "first");
	build("other", "second");
	test__run("mv other program");
	CHECK(visit(id, "first"));
	end();
}

static void test_bounds(void)
{
	struct dso *missing;

	begin(SIZE_MAX);
	build("a", "f");
	test__run("cp a b && cp a c");
	missing = dso_elf__new(&(struct dso_id){ .path = "missing" }, &locator);
	dso__load(missing);
	dso_pool__give(&pool, &missing, 1);
	CHECK_EQ(pool.weight, 0);

	visit(id_of("a"), "f");
	pool.limit = pool.weight * 5 / 2;
	visit(id_of("b"), "f");
	CHECK(visit(id_of("a"), "f"));
	visit(id_of("c"), "f");
	CHECK(pool.weight <= pool.limit);
	CHECK(visit(id_of("a"), "f"));
	CHECK(!visit(id_of("b"), "f"));
	for (int i = 0; i < DSO_POOL_MAX_IDLE; i++)
		dso_pool__give(&pool, NULL, 0);
	CHECK_EQ(pool.weight, 0);
	end();
}

/* Returns how many of the kernel and its module the pool had. */
static int visit_kernel(u64 text)
{
	__autofree char *ref_name = xstrdup("_text");
	const struct kernel_source source = {
		.kallsyms = "kallsyms", .os_release = "", .ref_name = ref_name, .ref_addr = text
	};
	const struct dso_id id = { .path = "[kernel.kallsyms]" }, module = { .path = "[m]" };
	struct symbol symbol;
	struct dso *dsos[2];
	size_t weight;
	int nr_kept;

	dsos[0] = dso_pool__take(&pool, dso_kernel__new(&id, &source, &locator));
	dsos[1] = dso_pool__take(&pool, dso_module__new(&module, "[m]", 0x9000, 0xa000, dsos[0]));
	nr_kept = dsos[0]->loaded + dsos[1]->loaded;
	CHECK(dso__find_symbol(dsos[1], 8, &symbol));
	CHECK_STR(symbol.name, "in_module");
	CHECK(dso__find_symbol(dsos[0], text + 8, &symbol));
	weight = dso__weight(dsos[0]);
	for (int i = 0; i < 1000; i++)
		dso__find_symbol(dsos[0], text + 8, &symbol);
	CHECK_EQ(dso__weight(dsos[0]), weight);
	dso_pool__give(&pool, dsos, 2);
	return nr_kept;
}

static void test_kernel(void)
{
	begin(SIZE_MAX);
	test__run("printf '1000 T _text\\n9000 t in_module\\t[m]\\n' >kallsyms");
	CHECK_EQ(visit_kernel(0x1000), 0);
	CHECK_EQ(visit_kernel(0x1000), 2);
	CHECK_EQ(visit_kernel(0x2000), 0);
	CHECK_EQ(visit_kernel(0x2000), 2);
	end();
}

DEFINE_SUITE("The pool of dsos", { "files that are written over or replaced", test_changed_files },
	     { "a live file is read in parts, and may shrink", test_parts_of_a_live_file },
	     { "a replaced file that is still mapped", test_replaced_but_mapped },
	     { "its limit, and idle dsos", test_bounds },
	     { "the kernel and its modules", test_kernel });
