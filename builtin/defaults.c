// SPDX-License-Identifier: GPL-2.0-only
/* What perf's configuration files mean to us: options that come before the command line's. */
#include "builtin/builtin.h"
#include "format/config.h"

#define DEFAULT_THRESHOLD "0.5"

static const struct default_option {
	const char *command, *setting;
	const char *option; /* if it ends with "=", the value follows; or else */
	const char *when;   /* it is given for this value, "true" and "false" in any spelling */
} defaults[] = {
	{ "annotate", "annotate.demangle", "--no-demangle", "false" },
	{ "annotate", "annotate.disassembler_style", "--disassembler-style=", NULL },
	{ "annotate", "annotate.hide_src_code", "--no-source", "true" },
	{ "annotate", "annotate.show_nr_samples", "--show-nr-samples", "true" },
	{ "annotate", "annotate.show_total_period", "--show-total-period", "true" },
	{ "annotate", "tui.annotate", "--stdio", "false" },
	{ "diff", "hist.percentage", "--percentage=", NULL },
	{ "record", "llvm.clang-opt", "--clang-opt=", NULL },
	{ "record", "llvm.clang-path", "--clang-path=", NULL },
	{ "record", "record.build-id", "--buildid-mmap", "mmap" },
	{ "record", "record.build-id", "--no-buildid", "skip" },
	{ "record", "record.build-id", "--no-buildid-cache", "no-cache" },
	{ "report", "annotate.disassembler_style", "--disassembler-style=", NULL },
	{ "report", "call-graph.order", "--call-graph=", NULL },
	{ "report", "call-graph.print-type", "--call-graph=", NULL },
	{ "report", "call-graph.sort-key", "--call-graph=", NULL },
	{ "report", "call-graph.threshold", "--call-graph=", NULL },
	{ "report", "hist.percentage", "--percentage=", NULL },
	{ "report", "report.children", "--no-children", "false" },
	{ "report", "report.group", "--no-group", "false" },
	{ "report", "report.percent-limit", "--percent-limit=", NULL },
	{ "report", "report.sort_order", "--sort=", NULL },
	{ "report", "tui.report", "--stdio", "false" },
	{ "stat", "stat.big-num", "--no-big-num", "false" },
	{ "top", "annotate.disassembler_style", "--disassembler-style=", NULL },
	{ "top", "top.children", "--no-children", "false" },
	{ "top", "tui.top", "--stdio", "false" },
};

/* Options point into it, so like argv it lasts as long as the process. */
static struct config config;

static int setting__refuse(const struct setting *setting, const char *problem, struct error *err)
{
	return error__set(err, -EINVAL, "%s:%u: %s: %.600s", setting->path, setting->line,
			  setting->name, problem);
}

/* 1 if it has the value @when, 0 if not, or a negative errno. */
static int setting__is(const struct setting *setting, const char *when, struct error *err)
{
	int truth = setting__to_bool(setting);

	if (strcmp(when, "true") && strcmp(when, "false"))
		return !strcmp(setting->value, when);
	return truth < 0 ? setting__refuse(setting, "give true or false", err) :
			   truth == !strcmp(when, "true");
}

static int setting__give(const struct setting *setting, const struct option *options,
			 const char *word, struct error *err)
{
	struct error problem;

	return options__parse(options, 0, 2, (const char *[]){ "", word, NULL }, &problem) ?
		       setting__refuse(setting, problem.text, err) :
		       0;
}

static int default_option__apply(const struct default_option *entry, const struct option *options,
				 struct error *err)
{
	const struct setting *setting = config__find(&config, entry->setting);
	int ret = !setting ? 0 : entry->when ? setting__is(setting, entry->when, err) : 1;

	if (ret <= 0)
		return ret;
	return setting__give(setting, options,
			     arena__printf(&config.arena, "%s%s", entry->option,
					   entry->when ? "" : setting->value),
			     err);
}

/* On the command line, a limit is the number after the threshold. */
static int apply_print_limit(const struct option *options, struct error *err)
{
	const struct setting *limit = config__find(&config, "call-graph.print-limit"),
			     *threshold = config__find(&config, "call-graph.threshold");

	return !limit ?
		       0 :
		       setting__give(limit, options,
				     arena__printf(&config.arena, "--call-graph=%s,%s",
						   threshold ? threshold->value : DEFAULT_THRESHOLD,
						   limit->value),
				     err);
}

static void apply_environment(const char *command)
{
	const struct setting *dir = config__find(&config, "buildid.dir"),
			     *pager = config__find(
				     &config, arena__printf(&config.arena, "pager.%s", command));

	if (dir && *dir->value)
		setenv("PERF_BUILDID_DIR", dir->value, 0);
	/* These two have no pager, and pass their environment on. */
	if (pager && !setting__to_bool(pager) && strcmp(command, "record") &&
	    strcmp(command, "stat"))
		setenv("PERF_PAGER", "cat", 1);
}

int builtin__apply_defaults(const char *command, const struct option *options, struct error *err)
{
	struct diag diag;
	int ret;

	config__exit(&config);
	builtin__diag_init(&diag);
	ret = config__load(&config, &diag, err);
	diag__exit(&diag);
	apply_environment(command);
	if (!ret && !strcmp(command, "report"))
		ret = apply_print_limit(options, err);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(defaults); i++) {
		if (!strcmp(defaults[i].command, command))
			ret = default_option__apply(&defaults[i], options, err);
	}
	return ret;
}

const char *builtin__default_sort_order(void)
{
	const struct setting *order = config__find(&config, "report.sort_order");

	return order ? order->value : "";
}

const char *builtin__default_call_graph(void)
{
	const struct setting *mode = config__find(&config, "record.call-graph");
	const struct setting *size = config__find(&config, "call-graph.dump-size");

	if (!mode)
		mode = config__find(&config, "call-graph.record-mode");
	if (mode && size && !strcmp(mode->value, "dwarf"))
		return arena__printf(&config.arena, "dwarf,%s", size->value);
	return mode ? mode->value : NULL;
}
