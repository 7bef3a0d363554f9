// SPDX-License-Identifier: GPL-2.0-only
#include "object/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "object/dynlib.h"

/* clang-format off */
#define DEBUGINFOD_FUNCTIONS(X) \
	X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_executable) \
	X(debuginfod_find_debuginfo) X(debuginfod_set_progressfn) X(debuginfod_set_user_data) \
	X(debuginfod_get_user_data)
/* clang-format on */

struct library {
	DEBUGINFOD_FUNCTIONS(DYNLIB_POINTER)
};

struct request {
	u64 deadline;
	struct progress *progress;
	long done, total;
};

void debuginfod__init(struct debuginfod *client)
{
	*client = (struct debuginfod){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void debuginfod__exit(struct debuginfod *client)
{
	pthread_mutex_destroy(&client->lock);
}

static bool library__load(struct library *lib)
{
	return dynlib__load("libdebuginfod.so.1", DEBUGINFOD_FUNCTIONS, lib);
}

/* Cancels the request by returning non-zero. */
static int on_progress(debuginfod_client *handle, long done, long total)
{
	struct request *request;
	struct library lib;

	if (!library__load(&lib))
		return 1;
	request = lib.debuginfod_get_user_data(handle);
	if (total != request->total || done < request->done) {
		progress__begin(request->progress, "Downloading debug information", max(total, 1));
		request->total = total;
		request->done = 0;
	}
	if (total > 0 && done <= total) {
		progress__advance(request->progress, done - request->done);
		request->done = done;
	}
	return clock__now_ns() >= request->deadline;
}

static char *download(const struct library *lib, enum debuginfod_item item,
		      const struct build_id *id, struct request *request)
{
	debuginfod_client *handle = lib->debuginfod_begin();
	char *path = NULL;
	int fd;

	if (!handle)
		return NULL;
	lib->debuginfod_set_user_data(handle, request);
	lib->debuginfod_set_progressfn(handle, on_progress);
	if (item == DEBUGINFOD_EXECUTABLE)
		fd = lib->debuginfod_find_executable(handle, id->data, id->size, &path);
	else
		fd = lib->debuginfod_find_debuginfo(handle, id->data, id->size, &path);
	lib->debuginfod_end(handle);
	progress__end(request->progress);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

static u64 allowance_ns(void)
{
	const char *text = getenv("LIVEPERF_DEBUGINFOD_DEADLINE");
	u64 seconds;

	if (!text || str__to_u64(text, &seconds))
		seconds = DEBUGINFOD_DEADLINE;
	return min(seconds, UINT32_MAX) * NSEC_PER_SEC;
}

char *debuginfod__fetch(struct debuginfod *client, const char *urls, enum debuginfod_item item,
			const struct build_id *id, struct diag *diag, struct progress *progress)
{
	struct library lib;
	char *path = NULL;
	u64 allowance;

	if (!urls || !*urls || !id->size)
		return NULL;
	if (!library__load(&lib)) {
		diag__warn(diag, "cannot use debuginfod: libdebuginfod.so.1 is not installed");
		return NULL;
	}
	pthread_mutex_lock(&client->lock);
	allowance = allowance_ns();
	if (client->spent_ns < allowance) {
		u64 start = clock__now_ns();
		struct request request = { .deadline = start + allowance - client->spent_ns,
					   .progress = progress,
					   .total = -1 };

		/* The library takes its servers from nowhere else. */
		if (strcmp(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "", urls))
			setenv(DEBUGINFOD_URLS_ENV_VAR, urls, 1);
		path = download(&lib, item, id, &request);
		client->spent_ns += clock__now_ns() - start;
	}
	if (!path && client->spent_ns >= allowance)
		diag__warn(diag,
			   "debuginfod: gave up after %" PRIu64
			   " s; set LIVEPERF_DEBUGINFOD_DEADLINE to wait longer",
			   allowance / NSEC_PER_SEC);
	pthread_mutex_unlock(&client->lock);
	return path;
}
