// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle-library.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back-references let a short name stand for an exponentially long one. */
#define MAX_GROWTH 128
#define MIN_LIMIT  65536
/* A list is printed in groups of so many. */
#define GROUP_SIZE 128

struct output {
	char *text;
	size_t len, room, limit;
	jmp_buf too_long;
};

static void output__add(const char *text, size_t len, void *ctx)
{
	struct output *out = ctx;

	if (!len)
		return;
	if (out->len + len > out->limit)
		longjmp(out->too_long, 1);
	if (out->len + len >= out->room) {
		char *larger = realloc(out->text, 2 * (out->len + len) + 1);

		if (!larger)
			longjmp(out->too_long, 1);
		out->text = larger;
		out->room = 2 * (out->len + len) + 1;
	}
	memcpy(out->text + out->len, text, len);
	out->len += len;
	out->text[out->len] = '\0';
}

/* The nodes that regrouping has added. */
struct group {
	struct demangle_component node;
	struct group *next;
};

static void regroup(struct demangle_component *node, struct group **groups);

/* The first group stays as it is, since parameters refer to arguments by their place in it. */
static void regroup_list(struct demangle_component *list, struct group **groups)
{
	struct demangle_component *spine = NULL, *next;
	size_t nr = 0;

	for (struct demangle_component *item = list; item; item = next) {
		struct group *group;

		next = item->u.s_binary.right;
		regroup(item->u.s_binary.left, groups);
		if (++nr % GROUP_SIZE || !next || !(group = calloc(1, sizeof(*group))))
			continue;
		group->node.type = list->type;
		group->node.u.s_binary.left = next;
		group->next = *groups;
		*groups = group;
		item->u.s_binary.right = NULL;
		(spine ?: item)->u.s_binary.right = &group->node;
		spine = &group->node;
	}
}

/*
 * libiberty prints a list by recursion, and gives up at a depth of 1024. A list of lists is printed
 * just like one long list, and is shallow.
 */
static void regroup(struct demangle_component *node, struct group **groups)
{
	if (!node)
		return;
	switch (node->type) {
	case DEMANGLE_COMPONENT_ARGLIST:
	case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
		regroup_list(node, groups);
		break;
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
	case DEMANGLE_COMPONENT_TYPED_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE:
	case DEMANGLE_COMPONENT_FUNCTION_TYPE:
	case DEMANGLE_COMPONENT_POINTER:
	case DEMANGLE_COMPONENT_REFERENCE:
	case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
	case DEMANGLE_COMPONENT_CONST:
	case DEMANGLE_COMPONENT_CONST_THIS:
		regroup(node->u.s_binary.left, groups);
		regroup(node->u.s_binary.right, groups);
		break;
	default:
		break;
	}
}

static bool output__print_tree(struct output *out, struct demangle_component *tree, int options)
{
	if (setjmp(out->too_long))
		return false;
	out->len = 0;
	return cplus_demangle_print_callback(options, tree, output__add, out);
}

static bool output__add_regrouped(struct output *out, const char *name, int options)
{
	void *nodes;
	struct demangle_component *tree = cplus_demangle_v3_components(name, options, &nodes);
	struct group *groups = NULL, *next;
	bool is_printed;

	if (!tree)
		return false;
	regroup(tree, &groups);
	is_printed = output__print_tree(out, tree, options);
	for (; groups; groups = next) {
		next = groups->next;
		free(groups);
	}
	free(nodes);
	return is_printed;
}

static bool output__add_name(struct output *out, const struct mangled *mangled, int options)
{
	if (setjmp(out->too_long))
		return false;
	if (rust_demangle_callback(mangled->name, options, output__add, out))
		return true;
	out->len = 0;
	return mangled->mangling == MANGLING_ITANIUM &&
	       cplus_demangle_v3_callback(mangled->name, options | DMGL_NO_RECURSE_LIMIT,
					  output__add, out);
}

static char *expand_cxx_or_rust(const struct mangled *mangled)
{
	size_t len = strlen(mangled->name);
	struct output out = { .limit = MIN_LIMIT + MAX_GROWTH * len };
	int options = mangled->with_params ? DMGL_PARAMS | DMGL_ANSI : 0;

	if (output__add_name(&out, mangled, options) ||
	    (mangled->mangling == MANGLING_ITANIUM && len > MAX_SHORT_NAME &&
	     output__add_regrouped(&out, mangled->name, options | DMGL_NO_RECURSE_LIMIT)))
		return out.text;
	free(out.text);
	return NULL;
}

/* "shapes.Box.area(int) const" loses all from its last group of parentheses on. */
static void drop_d_params(char *name)
{
	char *close = strrchr(name, ')');
	size_t depth = 0;

	if (!close || strchr(close, '.'))
		return;
	for (char *at = close; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at[-1] != '!')
			*at = '\0';
		return;
	}
}

char *mangled__expand(const struct mangled *mangled)
{
	char *text;

	if (mangled->mangling == MANGLING_ITANIUM || mangled->mangling == MANGLING_RUST)
		return expand_cxx_or_rust(mangled);
	text = (mangled->mangling == MANGLING_D ? dlang_demangle : ada_demangle)(mangled->name, 0);
	/* What is not Ada comes back in angle brackets. */
	if (text &&
	    (*text == '<' || strlen(text) > MIN_LIMIT + MAX_GROWTH * strlen(mangled->name))) {
		free(text);
		return NULL;
	}
	if (text && mangled->mangling == MANGLING_D && !mangled->with_params)
		drop_d_params(text);
	return text;
}
