// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/walk/interpreter.h"

/* Where the C libraries keep a thread's tid in the structure that its pthread_t points to. */
#ifdef __x86_64__
#define GLIBC_TID_OFFSET 720
#define MUSL_TID_OFFSET	 48
#else
#define GLIBC_TID_OFFSET 208
#define MUSL_TID_OFFSET	 32
#endif

void interpreter__copy(struct interpreter *copy, const struct interpreter *from)
{
	*copy = *from;
	copy->loop = (range_set){ 0 };
	range_set__copy(&copy->loop, &from->loop);
}

void interpreter__exit(struct interpreter *interpreter)
{
	vec__exit(&interpreter->loop);
}

int interpreter__walk(const struct interpreter *interpreter, struct walk *walk)
{
	int status;

	memcpy(walk->layout, interpreter->layout, sizeof(walk->layout));
	walk->nr = 0;
	status = interpreter->ops->begin(walk);
	for (int i = 0; status == WALK_GOES_ON; i++)
		status = i < WALK_MAX_STEPS ? interpreter->ops->step(walk) : WALK_TOO_DEEP;
	return status;
}

void interpreter__check(const struct interpreter *interpreter, struct walk *walk)
{
	for (u32 i = 0; i < walk->nr; i++)
		interpreter->ops->check(walk, &walk->frames[i]);
}

pid_t interpreter__tid_of(const struct interpreter *interpreter, struct remote *remote, u64 pthread)
{
	return (pid_t)remote__u32(
		remote, pthread + (interpreter->has_musl ? MUSL_TID_OFFSET : GLIBC_TID_OFFSET));
}

u32 lang_function__line(const struct lang_function *function, u32 offset)
{
	size_t low = 0, high = function->lines.nr;

	if (!high)
		return offset;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (function->lines.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? function->lines.items[low - 1].line : 0;
}
