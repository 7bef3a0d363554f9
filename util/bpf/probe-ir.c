// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe-ir.h"

#include "base/str.h"

#define SECTION	     " section \""
#define HOOK_SECTION SECTION "perfhook:"
#define NAME_CHARS   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

/* Steps over the words that say who can see a definition. */
static const char *skip_linkage(const char *text)
{
	static const char *const words[] = { "internal ", "weak ", "available_externally ",
					     "dso_local ", "hidden " };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		text += str__starts(text, words[i]) ? strlen(words[i]) : 0;
	return text;
}

/* What is internal and unused is dropped by the optimizer. */
static void add_function(const char *line, bool kept, struct buf *out)
{
	buf__printf(out, "define %s%s\n", kept ? "dso_local " : "internal ",
		    skip_linkage(line + strlen("define ")));
}

/* What follows the linkage of a variable that holds no address, and so can be shared; or NULL. */
static const char *plain_variable(const char *line)
{
	const char *rest = *line == '@' ? strstr(line, " = ") : NULL;

	if (!rest || strchr(rest, '@') || strstr(rest, "inttoptr"))
		return NULL;
	rest = skip_linkage(rest + 3);
	return str__starts(rest, "global ") ? rest : NULL;
}

/* The other target may use a static variable, so the optimizer must assume nothing about it. */
static void add_line(const char *line, bool export, struct buf *out)
{
	const char *rest = plain_variable(line);

	if (str__starts(line, "@llvm.used ") || str__starts(line, "@llvm.compiler.used "))
		return;
	if (rest && export)
		buf__printf(out, "%.*s = dso_local %s", (int)strcspn(line, " "), line, rest);
	else
		buf__puts(out, line);
	buf__putc(out, '\n');
}

/* Adds each global name in @line. */
static void add_names(const char *line, struct strpool *names)
{
	while ((line = strchr(line, '@'))) {
		line++;
		strpool__intern(names, line, strspn(line, NAME_CHARS));
	}
}

/* A pointer's type is "type*" up to LLVM 14, and "ptr" after. */
static bool stores_to_global(const char *line)
{
	return str__starts(line, "  store ") && !strstr(line, "* %") && !strstr(line, "ptr %");
}

/*
 * A const volatile variable is how libbpf's users set a program's options. Those that are stored
 * to, or whose address a hook takes, become variables. Returns the new text, to be freed.
 */
static char *thaw_options(const char *text)
{
	__autofree char *copy = xstrdup(text);
	struct strpool written = { 0 };
	struct buf out = { 0 };
	bool in_hook = false;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (str__starts(line, "define ") || *line == '}')
			in_hook = strstr(line, HOOK_SECTION);
		else if (in_hook ? !strstr(line, " = load ") : stores_to_global(line))
			add_names(line, &written);
	}
	for (const char *line = text, *end; *line; line = end + !!*end) {
		size_t len = *line == '@' ? 1 + strspn(line + 1, NAME_CHARS) : 0;
		const char *kind =
			len && str__starts(line + len, " = ") ? skip_linkage(line + len + 3) : "";

		end = strchrnul(line, '\n');
		if (str__starts(kind, "constant ") &&
		    !memmem(line, end - line, SECTION, strlen(SECTION)) &&
		    strpool__find(&written, line + 1, len - 1) != NO_ID) {
			buf__printf(&out, "%.*sglobal", (int)(kind - line), line);
			line = kind + strlen("constant");
		}
		buf__add(&out, line, end - line);
		buf__putc(&out, '\n');
	}
	strpool__exit(&written);
	return buf__str(&out);
}

void probe_ir__for_bpf(const char *text, struct buf *out, struct buf *hooks)
{
	__autofree char *copy = thaw_options(text);
	bool has_guard = strstr(text, "@liveperf_guard(");
	const char *refusal = NULL; /* while a guard is due: what it returns */

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (str__starts(line, "define ")) {
			const char *hook = strstr(line, HOOK_SECTION),
				   *name = strchr(line, '@') + 1;
			bool program = !hook && strstr(line, SECTION);

			if (hook)
				buf__printf(hooks, "%.*s %.*s\n",
					    (int)strcspn(hook + strlen(HOOK_SECTION), "\" "),
					    hook + strlen(HOOK_SECTION), (int)strcspn(name, "("),
					    name);
			/* libbpf has the verifier follow calls into what is hidden, as in
			 * usdt.bpf.h. */
			if (!hook && memmem(line, name - line, " hidden ", strlen(" hidden ")))
				buf__printf(out, "%s\n", line);
			else
				add_function(line, program, out);
			if (has_guard && program && !str__starts(name, "liveperf_") &&
			    !strstr(line, SECTION "perf_event"))
				refusal = strstr(line, " void @") ? "void" :
					  strstr(line, " i64 @")  ? "i64 0" :
								    "i32 0";
		} else if (refusal && !strcmp(line, "entry:")) {
			buf__puts(out, "liveperf.entry:\n");
		} else {
			/* Variables stay in the first block, where they can become registers. */
			if (refusal && !strstr(line, " = alloca ")) {
				buf__printf(
					out,
					"  %%liveperf.ours = call i32 @liveperf_guard()\n"
					"  %%liveperf.go = icmp ne i32 %%liveperf.ours, 0\n"
					"  br i1 %%liveperf.go, label %%entry, label %%liveperf.leave\n"
					"liveperf.leave:\n  ret %s\nentry:\n",
					refusal);
				refusal = NULL;
			}
			add_line(line, true, out);
		}
	}
	if (!strstr(text, SECTION "license\""))
		buf__puts(
			out,
			"@liveperf_license = global [4 x i8] c\"GPL\\00\", section \"license\"\n");
}

static size_t type_length(const char *type)
{
	size_t len = 0;

	for (int depth = 0; type[len] && (depth || type[len] != ' ' || type[len + 1] == '('); len++)
		depth += !!strchr("[{(<", type[len]) - !!strchr("]})>", type[len]);
	return len;
}

/* If @line defines a BPF helper, which is a pointer that holds its number: where its type is. */
static const char *helper_type(const char *line)
{
	const char *rest = str__starts(line, "@bpf_") ? strstr(line, " = internal ") : NULL;

	if (!rest || !strstr(rest, " inttoptr "))
		return NULL;
	rest = skip_linkage(rest + strlen(" = "));
	return rest + strcspn(rest, " ") + 1;
}

/* Copies @text with each name that has one of @replacements replaced. */
static void replace_names(const char *text, const struct strpool *names, const char **replacements,
			  struct buf *out)
{
	while (*text) {
		size_t len = *text == '"' ? 1 + strcspn(text + 1, "\"") :
			     *text == '@' ? 1 + strspn(text + 1, NAME_CHARS) :
					    strcspn(text, "\"@");
		u32 id = *text == '@' ? strpool__find(names, text + 1, len - 1) : NO_ID;

		len += *text == '"' && text[len];
		if (id != NO_ID && replacements[id])
			buf__puts(out, replacements[id]);
		else
			buf__add(out, text, len);
		text += len;
	}
}

bool probe_ir__may_share(const char *text)
{
	__autofree char *copy = thaw_options(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (plain_variable(line) && !strstr(line, SECTION ".maps\"") &&
		    !strstr(line, SECTION "license\"") && !strstr(line, SECTION "liveperf\"") &&
		    !strstr(line, SECTION ".data.liveperf\""))
			return true;
	}
	return false;
}

void probe_ir__for_host(const char *text, const struct shared_variables *shared, struct buf *out)
{
	__autofree const char **replacements = xcalloc(shared->addresses.nr + 1, sizeof(char *));
	__autofree char *copy = thaw_options(text);
	struct arena arena = { 0 };
	struct buf kept = { 0 };

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *type = plain_variable(line);
		u32 id = type ? strpool__find(&shared->names, line + 1, strcspn(line + 1, " ")) :
				NO_ID;

		if (str__starts(line, "define ")) {
			add_function(line, strstr(line, HOOK_SECTION), &kept);
		} else if (id != NO_ID) {
			type += strlen("global ");
			replacements[id] =
				arena__printf(&arena, "inttoptr (i64 %" PRIu64 " to %.*s%s)",
					      shared->addresses.items[id], (int)type_length(type),
					      type, str__starts(type, "ptr ") ? "" : "*");
		} else if ((type = helper_type(line))) {
			/* So a hook that calls one fails to link, by that name. */
			buf__printf(&kept, "%.*s = external global %.*s\n", (int)strcspn(line, " "),
				    line, (int)(strstr(type, " inttoptr ") - type), type);
		} else {
			add_line(line, strstr(line, SECTION), &kept);
		}
	}
	replace_names(buf__str(&kept), &shared->names, replacements, out);
	buf__exit(&kept);
	arena__exit(&arena);
}
