// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/python/interpreter.h"

#include <stdio.h>

#include "runtime/python/code.h"
#include "runtime/python/layout.h"

#define LOOP_SYMBOL "_PyEval_EvalFrameDefault"
#define MAX_THREADS 32768
/* No structure that we read has a member further in than this. */
#define MAX_OFFSET (1 << 20)
/* For Py_Version, which has a byte each for the major, minor and micro version and the level. */
#define VERSION_BYTE(version, shift) ((version) >> (shift)&0xff)
#define CANDIDATE_LEVEL		     0xc0

/* From 3.13 on, _PyRuntime starts with this, and a table of offsets follows. */
struct debug_header {
	char cookie[8];
	u64 version, is_free_threaded;
};

struct python_version {
	struct python_layout layout;
	/* For each offset that the process's table has, where in the table it is; or 0. */
	struct python_layout entries;
	u32 version_after_first_line, wide_string_extra;
};

static const struct python_version versions[] = {
#include "runtime/python/versions.inc"
};

static const struct python_version *python_version__find(long minor)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].layout.minor == minor)
			return &versions[i];
	}
	return NULL;
}

bool python__is_known(long minor)
{
	return python_version__find(minor);
}

/* Before 3.11 there is no number, but each version brought new functions. Returns 0 before 3.9. */
static u32 image__python_version(const struct image *image)
{
	u64 address = image__symbol(image, "Py_Version");
	struct span number =
		address ? image__bytes(image, address, sizeof(u32)) : (struct span){ 0 };

	if (number.size >= sizeof(u32))
		return load_u32(number.data, false);
	if (image__exports(image, "Py_NewRef"))
		return 0x030a0000;
	return image__exports(image, "PyFrame_GetBack") ? 0x03090000 : 0;
}

static int python__inspect(struct interpreter *interpreter, const struct image *image,
			   struct error *err)
{
	struct python_facts *facts = (struct python_facts *)interpreter->facts;
	u32 version = image__python_version(image), minor = VERSION_BYTE(version, 16);

	if (version)
		snprintf(interpreter->version, sizeof(interpreter->version), "%u.%u",
			 VERSION_BYTE(version, 24), minor);
	if (VERSION_BYTE(version, 24) != 3 || !python__is_known(minor))
		return error__set(err, -ENOTSUP, "only versions 3.%u to 3.%u are known%s",
				  versions[0].layout.minor,
				  versions[ARRAY_SIZE(versions) - 1].layout.minor,
				  minor < FIRST_WITH_TRAMPOLINES ?
					  "" :
					  "; for names, start it with PYTHONPERFSUPPORT=1");
	*facts = (struct python_facts){ .runtime = image__symbol(image, "_PyRuntime"),
					.code_type = image__symbol(image, "PyCode_Type"),
					.version = version };
	if (!facts->runtime || !facts->code_type)
		return error__set(err, -ENOTSUP, "this build hides _PyRuntime or PyCode_Type");
	/* An alpha or a beta has the minor version of a layout that it may not have yet. */
	if (VERSION_BYTE(version, 0) && VERSION_BYTE(version, 0) < CANDIDATE_LEVEL)
		return error__set(err, -ENOTSUP, "an alpha or beta release is not known");
	image__add_function(image, image__symbol(image, LOOP_SYMBOL), &interpreter->loop);
	return 0;
}

/* Takes the offsets that the process offers. Returns false if that is no table of this version. */
static bool python_layout__read_table(struct python_layout *layout,
				      const struct python_version *known, u32 version,
				      struct remote *remote)
{
	struct debug_header header;

	remote__read(remote, layout->runtime, &header, sizeof(header));
	if (memcmp(header.cookie, "xdebugpy", sizeof(header.cookie)) || header.version != version)
		return false;
	for (size_t at = offsetof(struct python_layout, runtime_interpreters);
	     at + sizeof(u32) <= sizeof(*layout); at += sizeof(u32)) {
		u32 entry = load_u32((const u8 *)&known->entries + at, false);
		u64 offset = entry ? remote__u64(remote, layout->runtime + entry) : 0;

		if (offset > MAX_OFFSET)
			return false;
		if (entry)
			memcpy((u8 *)layout + at, &(u32){ offset }, sizeof(u32));
	}
	if (header.is_free_threaded && layout->minor >= 14)
		layout->string_kind_shift = 8;
	return true;
}

/* Returns whether the type of code objects and the first thread are where @layout says. */
static bool python_layout__holds(const struct python_layout *layout, struct remote *remote,
				 u64 state, u64 thread)
{
	char name[sizeof("code")];

	remote__read(remote, layout->code_type_name, name, sizeof(name));
	return !memcmp(name, "code", sizeof(name)) &&
	       remote__u64(remote, thread + layout->thread_interpreter) == state;
}

static int python__verify(struct interpreter *interpreter, struct remote *remote, struct error *err)
{
	const struct python_facts *facts = (const struct python_facts *)interpreter->facts;
	const struct python_version *known = python_version__find(VERSION_BYTE(facts->version, 16));
	struct python_layout *layout = (struct python_layout *)interpreter->layout;
	u64 state, thread;

	*layout = known->layout;
	layout->runtime = facts->runtime + interpreter->bias;
	layout->string_kind_shift = 2;
	if (known->entries.runtime_interpreters &&
	    !python_layout__read_table(layout, known, facts->version, remote))
		return error__set(err, -EINVAL, "its table of offsets is not that of its version");
	if (known->version_after_first_line)
		layout->code_version = layout->code_first_line + known->version_after_first_line;
	layout->wide_string_data = layout->string_data + known->wide_string_extra;
	layout->code_type_name =
		remote__u64(remote, facts->code_type + interpreter->bias + layout->type_name);

	state = remote__u64(remote, layout->runtime + layout->runtime_interpreters);
	thread = remote__u64(remote, state + layout->interpreter_threads);
	if (!thread)
		return error__set(err, -EAGAIN, "it has no thread");
	if (!python_layout__holds(layout, remote, state, thread))
		return error__set(err, -EINVAL, "its memory is not laid out as in that version");
	return 0;
}

static bool python__is_thread(const struct interpreter *interpreter, struct remote *remote,
			      u64 state, pid_t tid)
{
	const struct python_layout *layout = (const struct python_layout *)interpreter->layout;

	if (layout->thread_tid && remote__u64(remote, state + layout->thread_tid) == (u64)tid)
		return true;
	/* After a fork, the first releases of 3.11 kept the parent's tid. */
	return layout->minor <= 11 &&
	       interpreter__tid_of(interpreter, remote,
				   remote__u64(remote, state + layout->thread_pthread)) == tid;
}

static bool python__has_frame(const struct python_layout *layout, struct remote *remote, u64 state)
{
	u64 frame = remote__u64(remote, state + layout->thread_frame);

	if (layout->cframe_previous)
		return remote__u64(remote, frame + layout->cframe_frame);
	/* From 3.15 on, a thread always has an entry frame. */
	return layout->minor < 15 ? frame : remote__u64(remote, frame + layout->frame_previous);
}

/*
 * A thread has a state in each interpreter that it has entered, and lends its ids to the state of a
 * thread that it starts. So one that has a frame is preferred.
 */
static bool python__find_thread(const struct interpreter *interpreter, struct remote *remote,
				struct inner_thread thread, struct walk_thread *found)
{
	const struct python_layout *layout = (const struct python_layout *)interpreter->layout;
	u64 each = remote__u64(remote, layout->runtime + layout->runtime_interpreters);
	bool is_found = false;

	for (int left = MAX_THREADS; each && left-- > 0;
	     each = remote__u64(remote, each + layout->interpreter_next)) {
		for (u64 state = remote__u64(remote, each + layout->interpreter_threads);
		     state && left-- > 0;
		     state = remote__u64(remote, state + layout->thread_next)) {
			if (!python__is_thread(interpreter, remote, state, thread.tid))
				continue;
			is_found = true;
			found->state = state;
			found->token = remote__u64(remote, state + python_layout__token(layout));
			if (python__has_frame(layout, remote, state))
				return true;
		}
	}
	return is_found;
}

/* A thread that calls into a subinterpreter keeps its frames here. The newest is first in the list.
 */
static bool python__may_have_moved(const struct interpreter *interpreter, struct remote *remote,
				   const struct walk_thread *found)
{
	const struct python_layout *layout = (const struct python_layout *)interpreter->layout;

	return remote__u64(remote, layout->runtime + layout->runtime_interpreters) !=
	       remote__u64(remote, found->state + layout->thread_interpreter);
}

const struct interpreter_ops python_interpreter = {
	.symbol = LOOP_SYMBOL,
	.shares_c_stack = true,
	.inspect = python__inspect,
	.verify = python__verify,
	.find_thread = python__find_thread,
	.may_have_moved = python__may_have_moved,
	.begin = python__walk_begin,
	.step = python__walk_step,
	.check = python__walk_check,
	.describe = python__describe,
};
