// SPDX-License-Identifier: GPL-2.0-only
/* perf top: options, and the loop that records and shows. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "builtin/watch.h"
#include "output/tui/browser.h"

#define FIRST_REFRESH_NS (500 * NSEC_PER_MSEC)
#define DEFAULT_ENTRIES	 20
#define HEADER_LINES	 9

struct top {
	struct watch watch;
	struct report_options options;
	struct report_layout layout;

	double delay, length;
	int entries, iterations;
	bool stdio, tui, zero, chains, hide_kernel, hide_user, native_only;
	const char *call_graph;
	u64 next_refresh;
	int ret;
};

static int parse_event(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	return evlist__parse(value, arg, err);
}

static void top__settle_switch(struct top *top)
{
	struct analysis *analysis = &top->watch.analysis;
	const struct recording *recording = &analysis->session.recording;

	event_switch__settle(&analysis->event_switch,
			     recording->counts[PERF_RECORD_SAMPLE] ? recording->first_time : 0);
	analysis->profile_options.event_switch = &analysis->event_switch;
}

static void top__renew(struct top *top)
{
	int ret = watch__look_back(&top->watch);

	if (!top->ret)
		top->ret = ret;
	if (event_switch__is_used(&top->watch.analysis.event_switch))
		top__settle_switch(top);
	watch__build(&top->watch);
}

static int top__poll(struct top *top, int timeout_ms)
{
	if (!top->ret)
		top->ret = recorder__poll(&top->watch.rec, timeout_ms, &top->watch.analysis.err);
	if (top->ret || top->watch.rec.done)
		return SCREEN_QUIT;
	return clock__now_ns() >= top->next_refresh ? SCREEN_NEW_DATA : 0;
}

static void top__refresh(void *ctx)
{
	struct top *top = ctx;

	top__renew(top);
	top->next_refresh = clock__now_ns() + (u64)(top->delay * NSEC_PER_SEC);
}

static int top__idle(void *ctx)
{
	return top__poll(ctx, 0);
}

static void top__browse(struct top *top)
{
	struct analysis *analysis = &top->watch.analysis;
	const struct browser_source source = { .layout = &top->layout,
					       .profile = &analysis->profile,
					       .listings = &analysis->listing_options,
					       .messages = &analysis->messages,
					       .lang_only = &analysis->profile_options.lang_only,
					       .renew = top__refresh,
					       .ctx = top };
	struct screen screen = { .idle = top__idle, .ctx = top };

	top->ret = screen__open(&screen, &analysis->err);
	if (!top->ret)
		browser__run(&screen, &source);
	screen__close(&screen);
}

static int top__print(struct top *top)
{
	struct analysis *analysis = &top->watch.analysis;
	const struct view_events *events = &analysis->profile.events;
	struct hists_options options = top->layout.hists;
	struct winsize size = { .ws_row = DEFAULT_ENTRIES + HEADER_LINES };
	bool clears = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	struct buf out = { 0 };
	int ret;

	buf__printf(&out, "%s# PerfTop: the last %g s, %" PRIu64 " samples lost\n",
		    clears ? "\033[H\033[2J" : "", top->length, analysis->session.lost_records);
	ret = analysis__print(analysis, &out);
	for (options.nr_events = 1; !ret && options.first_event < events->list.nr;
	     options.first_event++) {
		const struct view_event *event = &events->list.items[options.first_event];
		int room = size.ws_row - HEADER_LINES - (clears && event->nr_parts > 1);
		size_t most = top->entries > 0 ? top->entries : max(room, 1);
		struct hists hists;

		if (evsel__is_dummy(event->evsel))
			continue;
		hists__build(&hists, &analysis->profile, &options);
		hists.sorted.nr = min(hists.sorted.nr, most);
		ret = analysis__wrote(analysis,
				      report__print_table(&top->layout, &hists, STDOUT_FILENO));
		hists__exit(&hists);
	}
	return ret;
}

static void top__loop(struct top *top)
{
	for (int shown = 0, news = 0;
	     !top->ret && news != SCREEN_QUIT && (!top->iterations || shown < top->iterations);) {
		news = top__poll(top, 50);
		if (!news || top->ret || top->watch.rec.stop_signal)
			continue;
		top__refresh(top);
		if (!top->ret)
			top->ret = top__print(top);
		shown++;
	}
}

static int top__configure(struct top *top)
{
	struct record_options *options = &top->watch.rec.options;
	struct target_options *target = &options->target;
	struct error *err = &top->watch.analysis.err;
	const char *call_graph = top->call_graph;
	int ret;

	if (!call_graph && top->chains)
		call_graph = builtin__default_call_graph() ?: "fp";
	ret = call_graph ? callchain_options__parse(&options->callchain, call_graph, err) : 0;
	if (ret)
		return ret;
	if (top->delay < 0.01 || top->delay > 1e6 || top->length <= 0 || top->length > 1e6)
		return error__set(err, -EINVAL,
				  "--delay and --window take a number of seconds, from 0.01 up");
	top->length = top->zero ? top->delay : max(top->length, top->delay);
	target->all_cpus |= !target->pids && !target->tids && !target->user && !target->cpus;
	options->all_user = top->hide_kernel;
	options->all_kernel = top->hide_user;
	options->sample_cpu = true;
	if (options->wall)
		record_options__imply_wall(options, call_graph && strchr(call_graph, ','),
					   &top->watch.analysis.diag);
	if (!top->native_only)
		watch__read_runtimes(&top->watch,
				     !top->call_graph && options->callchain.mode == CALLCHAIN_FP);
	options->unwind_now = options->callchain.mode == CALLCHAIN_DWARF;
	top->options.sort = top->options.sort ?: options->wall ? "state,dso,symbol" : "dso,symbol";
	/* A wait says little without its callers, which have rows of their own. */
	if (options->wall && !call_graph)
		top->options.callgraph.mode = CALLGRAPH_NONE;
	return 0;
}

static int top__show(struct top *top, bool browses)
{
	struct analysis *analysis = &top->watch.analysis;
	int ret =
		report_layout__init(&top->layout, &top->options, &analysis->session.recording,
				    &analysis->filter, &analysis->profile_options, &analysis->err);

	if (ret)
		return ret;
	if (browses)
		analysis__prefer_language(analysis, &top->layout.hists);
	top__renew(top);
	top->next_refresh =
		clock__now_ns() + (browses ? FIRST_REFRESH_NS : (u64)(top->delay * NSEC_PER_SEC));
	if (!top->ret)
		(browses ? top__browse : top__loop)(top);
	return top->ret;
}

static int top__run(struct top *top)
{
	bool browses = top->tui || (!top->stdio && !top->iterations && screen__is_available());
	int ret;

	if (browses)
		analysis__hold_messages(&top->watch.analysis);
	ret = top__configure(top);
	if (ret)
		return ret;
	ret = watch__start(&top->watch, (u64)(top->length * NSEC_PER_SEC));
	if (ret)
		return ret;
	ret = top__show(top, browses);
	recorder__finish(&top->watch.rec, NULL);
	return ret;
}

int cmd_top(int argc, const char **argv)
{
	struct top top = {
		.options = { .callgraph = CALLGRAPH_DEFAULTS,
			     .columns = terminal__columns(),
			     .children = -1,
			     .colour = terminal__has_colour() },
		.delay = 2,
		.length = 10,
	};
	struct record_options *record = &top.watch.rec.options;
	struct filter_options *filter = &top.watch.analysis.filter_options;
	const struct option options[] = {
		OPT_STRING('p', "pid", &record->target.pids, "list", "profile these processes"),
		OPT_BOOL(0, "descendants", &record->target.children,
			 "with -p, also profile the children that they have already"),
		OPT_STRING('t', "tid", &record->target.tids, "list", "profile these threads"),
		OPT_STRING('u', "uid", &record->target.user, "user",
			   "profile this user's processes"),
		OPT_BOOL('a', "all-cpus", &record->target.all_cpus,
			 "profile the whole machine (the default)"),
		OPT_STRING('C', "cpu", &record->target.cpus, "list", "profile these CPUs"),
		OPT_CALLBACK('e', "event", &top.watch.rec.events, ARG_REQUIRED, "events",
			     "what to sample", parse_event),
		OPT_U64('F', "freq", &record->frequency, "hz", "samples a second"),
		OPT_U64('c', "count", &record->period, "n", "sample every n-th event"),
		OPT_CALLBACK('m', "mmap-pages", &record->ring_pages, ARG_REQUIRED, "pages",
			     "the size of each buffer", builtin__parse_pages),
		OPT_BOOL(0, "wall", &record->wall,
			 "show all of each thread's time, running or not"),
		OPT_CALLBACK(0, "state", &top.watch.analysis.profile_options.states, ARG_REQUIRED,
			     "list", "with --wall, only time in these states",
			     analysis__parse_states),
		OPT_BOOL(0, "hide-idle", &top.watch.analysis.profile_options.hide_idle,
			 "with --wall, leave out threads that only sleep"),
		OPT_BOOL(0, "no-bpf-event", &record->no_bpf_event, "do not name BPF programs"),
		OPT_BOOL('g', NULL, &top.chains, "show call graphs"),
		OPT_STRING(0, "call-graph", &top.call_graph, "mode", "fp, dwarf[,size] or lbr"),
		OPT_BOOL(0, "native-only", &top.native_only,
			 "do not read the frames of interpreters"),
		OPT_BOOL('K', "hide_kernel_symbols", &top.hide_kernel, "sample user space only"),
		OPT_BOOL('U', "hide_user_symbols", &top.hide_user, "sample the kernel only"),
		OPT_DOUBLE('d', "delay", &top.delay, "seconds", "between refreshes; 2 by default"),
		OPT_DOUBLE(0, "window", &top.length, "seconds",
			   "how far back it looks; 10 by default"),
		OPT_BOOL('z', "zero", &top.zero, "look back only to the last refresh"),
		OPT_BOOL(0, "stdio", &top.stdio, "print text, even on a terminal"),
		OPT_BOOL(0, "tui", &top.tui, "browse (the default on a terminal)"),
		OPT_INT('E', "entries", &top.entries, "n", "how many entries to print"),
		OPT_INT(0, "iterations", &top.iterations, "n", "print this many times and exit"),
		OPT_STRING('s', "sort", &top.options.sort, "keys",
			   "what makes an entry; dso,symbol by default"),
		OPT_STRING(0, "fields", &top.options.fields, "keys", "the columns to show"),
		OPT_TRISTATE(0, "children", &top.options.children,
			     "count callees' time in their callers (the default)"),
		OPT_BOOL('n', "show-nr-samples", &top.options.show_samples,
			 "add a column of sample counts"),
		OPT_BOOL(0, "show-total-period", &top.options.show_period,
			 "add a column of periods"),
		OPT_STRING('w', "column-widths", &top.options.widths, "list",
			   "the width of each column"),
		OPT_DOUBLE(0, "percent-limit", &top.options.percent_limit, "percent",
			   "hide what is below this share"),
		OPT_STRING(0, "comms", &filter->comms, "list", "only these commands"),
		OPT_STRING(0, "dsos", &filter->dsos, "list", "only these dsos"),
		OPT_STRING(0, "symbols", &filter->symbols, "list", "only these symbols"),
		OPT_BOOL(0, "force", &top.watch.analysis.session_options.recording.force,
			 "read perf maps that others own"),
		OPT_COUNT('v', "verbose", &top.watch.analysis.diag.verbose, "say more"),
		SWITCH_OPTIONS(&top.watch.analysis),
		HYBRID_OPTIONS(&top.watch.analysis),
		STACK_OPTIONS(&top.watch.analysis),
		SELF_OPTIONS(&top.watch.analysis),
		LISTING_OPTIONS(&top.watch.analysis),
		SYMBOL_OPTIONS(&top.watch.analysis),
		OPT_END(),
	};
	int status;

	watch__init(&top.watch);
	if (builtin__parse_options(options, "top [<options>]", 0, argc, argv))
		status = error__set(&top.watch.analysis.err, -EINVAL,
				    "top runs no command; start it, and give -p its pid");
	else
		status = top__run(&top);
	report_layout__exit(&top.layout);
	return watch__exit(&top.watch, status);
}
