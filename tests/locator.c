// SPDX-License-Identifier: GPL-2.0-only
#include "object/locator.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/rooted.h"
#include "object/buildid-cache.h"
#include "object/dso/dso-elf.h"
#include "tests/programs.h"

static struct dso_id build(const char *path, const char *flags, int variant)
{
	struct dso_id id = { .path = path };

	test__run("echo 'static int own(void) { return %d; } int main(void) { return own(); }' | "
		  "gcc -g %s -x c - -o %s",
		  variant, flags, path);
	build_id__read(NULL, path, &id.build_id);
	return id;
}

/* The status, having checked that a local symbol is known exactly when all is well. */
static enum dso_status status_of(struct locator *locator, const struct dso_id *id)
{
	struct dso *dso = dso_elf__new(id, locator);
	enum dso_status status = dso__load(dso);
	u64 addr;

	CHECK_EQ(dso_elf__symbol_address(dso, "own", &addr), status == DSO_OK);
	dso__delete(dso);
	return status;
}

static void test_rebuilt(void)
{
	struct dso_id id = build("program", "", 1);
	struct buildid_cache cache;
	struct locator locator;

	locator__init(&locator, NULL);
	buildid_cache__init(&cache, "cache");
	CHECK_EQ(buildid_cache__add(&cache, NULL, id.path, &id.build_id, NULL), 0);
	build("other", "", 2);
	test__run("cat other >program");
	CHECK_EQ(status_of(&locator, &id), DSO_MISMATCH);
	test__run("rm program");
	CHECK_EQ(status_of(&locator, &id), DSO_MISSING);
	test__run("mkfifo program");
	CHECK_EQ(status_of(&locator, &id), DSO_UNREADABLE);
	locator.buildid_dir = "cache";
	CHECK_EQ(status_of(&locator, &id), DSO_OK);
	buildid_cache__exit(&cache);
	locator__exit(&locator);
}

static void test_inode(void)
{
	struct dso_id id = build("program", "-Wl,--build-id=none", 1);
	struct locator locator;
	struct stat st;

	locator__init(&locator, NULL);
	CHECK_EQ(stat("program", &st), 0);
	id.major = major(st.st_dev);
	id.minor = minor(st.st_dev);
	id.inode = st.st_ino;
	CHECK_EQ(status_of(&locator, &id), DSO_OK);
	test__run("cp program new && mv new program");
	CHECK_EQ(status_of(&locator, &id), DSO_MISMATCH);
	locator.foreign = true;
	CHECK_EQ(status_of(&locator, &id), DSO_OK);
	locator__exit(&locator);
}

static void test_debug_files(void)
{
	struct dso_id id = build("program", "", 1), anonymous;
	char text[BUILD_ID_TEXT];
	struct locator locator;

	locator__init(&locator, NULL);
	build_id__format(&id.build_id, text);
	test__run("mkdir -p fs/usr/lib/debug/.build-id/%.2s && strip program -o fs/program", text);
	locator.symfs = "fs";
	CHECK_EQ(status_of(&locator, &id), DSO_STRIPPED);
	test__run("objcopy --only-keep-debug program fs/usr/lib/debug/.build-id/%.2s/%s.debug",
		  text, text + 2);
	CHECK_EQ(status_of(&locator, &id), DSO_OK);

	locator.symfs = NULL;
	anonymous = build("plain", "-Wl,--build-id=none", 1);
	test__run(
		"objcopy --only-keep-debug plain plain.dbg && objcopy -S --add-gnu-debuglink=plain.dbg plain");
	CHECK_EQ(status_of(&locator, &anonymous), DSO_OK);
	test__run("echo >>plain.dbg");
	CHECK_EQ(status_of(&locator, &anonymous), DSO_STRIPPED);
	locator__exit(&locator);
}

static void test_bundle(void)
{
	struct dso_id id = build("program", "", 1);
	struct dso_file files[DSO_MAX_FILES];
	struct bundle bundle = { 0 };
	struct locator locator;
	struct dso *dso;

	locator__init(&locator, NULL);
	test__run(
		"objcopy --only-keep-debug program dbg && objcopy -S --add-gnu-debuglink=dbg program");
	dso = dso_elf__new(&id, &locator);
	CHECK_EQ(dso__files(dso, files), 2);
	for (int i = 0; i < 2; i++)
		bundle__set(&bundle, files[i].member, files[i].bytes);
	test__run("rm program dbg");
	locator.bundle = &bundle;
	CHECK_EQ(status_of(&locator, &id), DSO_OK);
	bundle__exit(&bundle);
	dso__delete(dso);
	locator__exit(&locator);
}

static void test_root(void)
{
	struct dso_id id = { .path = "/bin/link", .root = "root" };
	struct locator locator;

	test__run(
		"mkdir -p root/usr/bin && ln -s /usr/bin root/bin && ln -s ../../../../program root/usr/bin/link && "
		"touch outside && ln -s \"$PWD/outside\" root/out && ln -s loop root/loop");
	build("root/program", "", 1);
	locator__init(&locator, NULL);
	CHECK_EQ(status_of(&locator, &id), DSO_OK);
	CHECK_EQ(rooted__open("root", "/out", NULL), -ENOENT);
	CHECK_EQ(rooted__open("root", "/../outside", NULL), -ENOENT);
	CHECK_EQ(rooted__open("root", "/loop", NULL), -ELOOP);
	locator__exit(&locator);
}

static void test_cache_bounds(void)
{
	struct dso_id id = build("program", "", 1), other = build("other", "", 2);
	struct buildid_cache cache;

	test__run(
		"mkdir -p top/cache dir elsewhere && cp program dir && ln -s ../../elsewhere top/cache/dir");
	buildid_cache__init(&cache, "top/cache");
	CHECK_EQ(buildid_cache__add(&cache, ".", "/../program", &id.build_id, NULL), -EINVAL);
	CHECK(buildid_cache__add(&cache, NULL, "dir/program", &id.build_id, NULL));
	CHECK_EQ(buildid_cache__add(&cache, NULL, "program", &other.build_id, NULL), -ESTALE);
	cache.budget = 3;
	CHECK_EQ(buildid_cache__add_debug(&cache, "program", &id.build_id,
					  (struct span){ (const u8 *)"four", 4 }, NULL),
		 -EFBIG);
	test__run("! find top elsewhere -type f | grep .");
	buildid_cache__exit(&cache);
}

static void answer(int client)
{
	struct buf file = { 0 }, reply = { 0 };
	char request[1024] = "";

	if (read(client, request, sizeof(request) - 1) < 0)
		return;
	/* Without the file it stalls, with the connection open. */
	if (file__read(strstr(request, "/debuginfo") ? "served.debug" : "served", 1 << 24, &file))
		return;
	buf__printf(&reply, "HTTP/1.0 200 OK\r\nContent-Length: %zu\r\n\r\n", file.len);
	buf__add(&reply, file.data, file.len);
	buf__flush(&reply, client);
	buf__exit(&reply);
	buf__exit(&file);
	close(client);
}

static pid_t start_server(char **url)
{
	struct sockaddr_in addr = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(addr);
	pid_t pid;

	if (bind(listener, (void *)&addr, size) || listen(listener, 8) ||
	    getsockname(listener, (void *)&addr, &size))
		test__skip("cannot listen on the loopback interface");
	*url = xasprintf("http://127.0.0.1:%d", ntohs(addr.sin_port));
	pid = fork();
	CHECK(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			answer(accept(listener, NULL, NULL));
	}
	close(listener);
	return pid;
}

static void test_debuginfod(void)
{
	struct dso_id id = build("program", "", 1), stalled = build("other", "", 2);
	__autofree char *url = NULL;
	pid_t server = start_server(&url);
	struct locator locator;
	u64 spent;

	setenv("no_proxy", "*", 1);
	setenv("DEBUGINFOD_CACHE_PATH", "downloads", 1);
	setenv("DEBUGINFOD_URLS", url, 1);
	test__run(
		"objcopy --only-keep-debug program served.debug && strip program -o served && rm program other");
	locator__init(&locator, NULL);
	CHECK_EQ(status_of(&locator, &id), DSO_MISSING);
	locator.debuginfod = url;
	CHECK_EQ(status_of(&locator, &id), DSO_OK);

	test__run("rm served");
	setenv("LIVEPERF_DEBUGINFOD_DEADLINE", "1", 1);
	locator.downloads.spent_ns = 0;
	CHECK_EQ(status_of(&locator, &stalled), DSO_MISSING);
	spent = locator.downloads.spent_ns;
	CHECK(spent >= NSEC_PER_SEC);
	CHECK_EQ(status_of(&locator, &stalled), DSO_MISSING);
	CHECK_EQ(locator.downloads.spent_ns, spent);
	locator__exit(&locator);
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}

DEFINE_SUITE("Finding files", { "a rebuilt or deleted program", test_rebuilt },
	     { "the inode, where there is no build-id", test_inode },
	     { "separate debug files", test_debug_files },
	     { "files inside the recording", test_bundle }, { "another root directory", test_root },
	     { "the cache stays within its bounds", test_cache_bounds },
	     { "debuginfod, and its deadline", test_debuginfod });
