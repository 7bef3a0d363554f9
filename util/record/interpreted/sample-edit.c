// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/sample-edit.h"

#include "profile/walker.h"

void sample_editor__exit(struct sample_editor *editor)
{
	vec__exit(&editor->native);
	vec__exit(&editor->kernel);
	vec__exit(&editor->user);
}

/* @inside is an address in the frame's instruction. @generated may be NULL. */
static struct native_frame sample_edit__classify(const struct sample_edit *edit,
						 const range_set *generated, u64 inside)
{
	const struct interpreter *interpreter = &edit->reading->process->found.interpreter;
	struct native_frame frame = { .is_generated =
					      generated && range_set__has(generated, inside) };

	frame.is_loop = frame.is_generated ?
				interpreter->ops->has_jit :
				range_set__has(&interpreter->loop, inside - interpreter->bias);
	return frame;
}

/* Splits the chain into ->kernel and ->native. Returns the mark that it was cut with, or 0. */
static u64 sample_editor__split(struct sample_editor *editor, const struct sample_edit *edit)
{
	const range_set *generated = generated_code__ranges(edit->generated, edit->sample->pid);
	const u64_vec *stack_pointers = &edit->reading->stack_pointers;
	struct words chain = edit->sample->callchain;
	size_t i = 0;

	editor->kernel.nr = editor->native.nr = 0;
	for (; i < chain.nr && words__get(chain, i, false) != PERF_CONTEXT_USER; i++) {
		u64 address = words__get(chain, i, false);

		if (address == CONTEXT_USER_DEFERRED || address - CUT_STACK_MARK < NR_UNWIND_ENDS)
			return 0;
		vec__push(&editor->kernel, address);
	}
	for (i++; i < chain.nr; i++) {
		u64 address = words__get(chain, i, false);
		size_t depth = editor->native.nr;
		struct native_frame frame =
			sample_edit__classify(edit, generated, address - !!depth);

		if (address - CUT_STACK_MARK < NR_UNWIND_ENDS)
			return address;
		frame.address = address;
		frame.stack_pointer = depth < stack_pointers->nr ? stack_pointers->items[depth] : 0;
		/* Past the dump, frames come from frame pointers, which an interpreter may not
		 * keep. */
		if (stack_pointers->nr && !frame.stack_pointer)
			return CUT_STACK_MARK + UNWIND_DUMP_TOO_SMALL;
		vec__push(&editor->native, frame);
	}
	return 0;
}

/* Leaves the new chain in ->kernel and ->user. */
static void sample_editor__splice(struct sample_editor *editor, const struct sample_edit *edit)
{
	const struct frame_marks *marks = &edit->reading->process->functions.marks;
	u64 cut_mark = sample_editor__split(editor, edit);
	const struct native_stack native = { .frames = editor->native.items,
					     .nr = editor->native.nr,
					     .is_unwound = edit->reading->stack_pointers.nr,
					     .is_cut = cut_mark };
	struct splice_result result;

	editor->user.nr = 0;
	result = native_stack__splice(&native, edit->reading, marks, &editor->user);
	if (result.is_cut)
		vec__push(&editor->user, cut_mark);
	if (!result.is_matched) {
		editor->nr_unmatched++;
		editor->kernel.nr = 0;
	} else if (!native.is_unwound && editor->user.nr > 1 &&
		   editor->user.items[1] == marks->gap) {
		editor->nr_without_callers++;
	}
}

/* Code that a runtime names itself keeps its name, and with that its tier and its instructions. */
static bool sample_edit__is_in_named_code(const struct sample_edit *edit)
{
	const range_set *generated = generated_code__ranges(edit->generated, edit->sample->pid);

	return generated && range_set__has(generated, edit->sample->ip) &&
	       generated_code__is_named(edit->generated, edit->sample->pid);
}

static void sample_editor__add_chain(struct sample_editor *editor, const struct sample_edit *edit,
				     struct buf *out)
{
	const struct sample *sample = edit->sample;
	const u8 *start = edit->record->data, *end = start + edit->record->size;
	const u8 *after = sample->callchain_field + (1 + sample->callchain.nr) * sizeof(u64);
	size_t room = (RECORD_MAX_SIZE - edit->record->size) / sizeof(u64) + sample->callchain.nr;
	size_t nr_user = min(editor->user.nr, room - min(room, editor->kernel.nr + 1));
	size_t begin = out->len;

	buf__add(out, start, sample->callchain_field - start);
	buf__u64(out, editor->kernel.nr + !!nr_user + nr_user);
	buf__add(out, editor->kernel.items, editor->kernel.nr * sizeof(u64));
	if (nr_user)
		buf__u64(out, PERF_CONTEXT_USER);
	buf__add(out, editor->user.items, nr_user * sizeof(u64));
	buf__add(out, after, end - after);
	record__end(out, begin, NULL, NULL);
}

void sample_editor__edit(struct sample_editor *editor, const struct sample_edit *edit,
			 struct buf *out)
{
	const struct evsel *evsel = edit->evsel;
	bool has_chain = evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) &&
			 (!evsel->attr.exclude_callchain_user || edit->reading->stack_pointers.nr);
	size_t ip_at = out->len + evsel__ip_offset(evsel);
	u64 ip = reading__innermost(edit->reading);

	editor->nr_edited++;
	if (has_chain) {
		sample_editor__splice(editor, edit);
		sample_editor__add_chain(editor, edit, out);
	} else {
		buf__add(out, edit->record->data, edit->record->size);
	}
	if (record__cpumode(edit->record) != PERF_RECORD_MISC_USER ||
	    sample_edit__is_in_named_code(edit))
		return;
	if (!has_chain || editor->user.items[0] == ip)
		memcpy(out->data + ip_at, &ip, sizeof(ip));
}
