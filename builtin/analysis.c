// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/analysis.h"

#include <dirent.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/str.h"
#include "output/advice/no-samples.h"
#include "output/text/header.h"
#include "rewrite/rewriter.h"

#define MAX_HELD_MESSAGES 100
#define MAX_QUIET_LOSS	  5.0 /* percent */
#define MAX_SMALL_INPUT	  (1 << 20)
#define PIPELINE_START_MS 10

int analysis__parse_debuginfod(void *value, const char *arg, bool negated, struct error *err)
{
	const char *urls = negated ? NULL : arg ?: getenv("DEBUGINFOD_URLS");

	if (!negated && (!urls || !*urls))
		return error__set(
			err, -EINVAL,
			"--debuginfod needs a server: give --debuginfod=URL or set DEBUGINFOD_URLS");
	/* The library takes them from there, and no other thread runs yet. */
	if (urls && arg)
		setenv("DEBUGINFOD_URLS", urls, 1);
	*(const char **)value = urls;
	return 0;
}

int analysis__parse_lang_only(void *value, const char *arg __maybe_unused, bool negated,
			      struct error *err __maybe_unused)
{
	struct analysis *analysis = value;

	analysis->profile_options.lang_only = !negated;
	analysis->all_frames = negated;
	return 0;
}

int analysis__parse_inline_self(void *value, const char *arg __maybe_unused, bool negated,
				struct error *err __maybe_unused)
{
	struct analysis *analysis = value;

	analysis->profile_options.inline_self = !negated;
	analysis->outer_self = negated;
	return 0;
}

int analysis__parse_merge(void *value, const char *arg __maybe_unused, bool negated,
			  struct error *err __maybe_unused)
{
	*(bool *)value = negated;
	return 0;
}

int analysis__parse_regex(void *value, const char *arg, bool negated __maybe_unused,
			  struct error *err)
{
	char problem[128];
	regex_t regex;
	int ret = regcomp(&regex, arg, REG_EXTENDED | REG_NOSUB);

	if (ret) {
		regerror(ret, &regex, problem, sizeof(problem));
		return error__set(err, -EINVAL, "'%s': %s; give an extended regular expression",
				  arg, problem);
	}
	regfree(&regex);
	*(const char **)value = arg;
	return 0;
}

int analysis__parse_states(void *value, const char *arg, bool negated __maybe_unused,
			   struct error *err)
{
	return thread_states__parse(arg, value, err);
}

int analysis__parse_style(void *value, const char *arg, bool negated __maybe_unused,
			  struct error *err)
{
	if (strcmp(arg, "intel") && strcmp(arg, "att"))
		return error__set(err, -EINVAL, "-M %s: use intel or att", arg);
	*(bool *)value = !strcmp(arg, "intel");
	return 0;
}

int analysis__parse_colour(void *value, const char *arg, bool negated, struct error *err)
{
	if (arg && strcmp(arg, "always") && strcmp(arg, "never") && strcmp(arg, "auto"))
		return error__set(err, -EINVAL, "--stdio-color %s: use always, never or auto", arg);
	*(bool *)value = !negated && (!arg || !strcmp(arg, "always") ||
				      (!strcmp(arg, "auto") && terminal__has_colour()));
	return 0;
}

int analysis__parse_percentage(void *value, const char *arg, bool negated __maybe_unused,
			       struct error *err)
{
	if (strcmp(arg, "relative") && strcmp(arg, "absolute"))
		return error__set(err, -EINVAL, "--percentage %s: use relative or absolute", arg);
	*(bool *)value = !strcmp(arg, "relative");
	return 0;
}

int analysis__parse_unwinder(void *value, const char *arg, bool negated __maybe_unused,
			     struct error *err)
{
	static const char *const names[] = {
		[UNWIND_ROWS] = "rows", [UNWIND_LIBUNWIND] = "libunwind", [UNWIND_LIBDW] = "libdw"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(arg, names[i])) {
			*(enum unwind_method *)value = i;
			return 0;
		}
	}
	return error__set(err, -EINVAL, "--unwinder %s: use rows, libunwind or libdw", arg);
}

void analysis__init(struct analysis *analysis)
{
	*analysis = (struct analysis){ .demangle = true,
				       .profile_options.inlines = true,
				       .listing_options = { .source = true,
							    .filter = &analysis->filter } };
	builtin__diag_init(&analysis->diag);
	progress__init(&analysis->progress, STDERR_FILENO);
	analysis->session_options.recording.diag = &analysis->diag;
	analysis->session_options.recording.progress = &analysis->progress;
}

void analysis__init_like(struct analysis *analysis, const struct analysis *model)
{
	analysis__init(analysis);
	analysis->session_options = model->session_options;
	analysis->session_options.recording.diag = &analysis->diag;
	analysis->session_options.recording.progress = &analysis->progress;
	analysis->profile_options = model->profile_options;
	analysis->filter_options = model->filter_options;
	analysis->demangle = model->demangle;
	analysis->quiet = model->quiet;
	analysis->wall = model->wall;
	analysis->diag.verbose = model->diag.verbose;
}

void analysis__add_input(struct analysis *analysis, const char *word)
{
	if (analysis->input)
		vec__push(&analysis->earlier_inputs, analysis->input);
	analysis->input = word;
}

int analysis__parse_input(void *value, const char *arg, bool negated,
			  struct error *err __maybe_unused)
{
	struct analysis *analysis = value;

	analysis__add_input(analysis, negated ? NULL : arg);
	if (negated)
		analysis->earlier_inputs.nr = 0;
	return 0;
}

int analysis__take_inputs(struct analysis *analysis, int argc, const char **argv)
{
	int left = 0;

	for (int i = 0; i < argc; i++) {
		if (analysis->input && input__names_a_recording(argv[i]))
			analysis__add_input(analysis, argv[i]);
		else
			argv[left++] = argv[i];
	}
	argv[left] = NULL;
	return left;
}

void analysis__parse(struct analysis *analysis, const struct option *options, const char *usage,
		     int argc, const char **argv)
{
	const char *command = argv[0];

	argc = builtin__parse_options(options, usage, 0, argc, argv);
	/* As in perf, the last -i counts. */
	if (analysis->only_one)
		analysis->earlier_inputs.nr = 0;
	else
		argc = analysis__take_inputs(analysis, argc, argv);
	if (argc) {
		builtin__fail("%s: unexpected '%s'; name %s recording with -i", command, argv[0],
			      analysis->only_one && analysis->input ? "just one" : "a");
		_exit(EXIT_USAGE);
	}
}

/* Whether some process has the pipe as its standard output, or may have. */
static bool is_piped_to(const struct stat *pipe)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	bool found = !proc;
	u64 pid;

	while (!found && (entry = readdir(proc))) {
		__autofree char *path = xasprintf("/proc/%s/fd/1", entry->d_name);
		__autofree char *wanted = xasprintf("pipe:[%ju]", (uintmax_t)pipe->st_ino);
		char target[64] = "";

		if (str__to_u64(entry->d_name, &pid))
			continue;
		if (readlink(path, target, sizeof(target) - 1) >= 0)
			found = !strcmp(target, wanted);
		else
			found = errno == EACCES && getpgid(pid) == getpgrp() &&
				(pid_t)pid != getppid();
	}
	if (proc)
		closedir(proc);
	return found;
}

/*
 * As in perf, a pipe on standard input is read in place of perf.data. But programs often run us
 * with a pipe that they never write to, so it has to be a pipeline's or have something in it.
 */
static const char *default_input(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat st;

	if (fstat(STDIN_FILENO, &st) || !S_ISFIFO(st.st_mode))
		return "perf.data";
	if (!poll(&input, 1, PIPELINE_START_MS))
		poll(&input, 1, access("perf.data", F_OK) || is_piped_to(&st) ? -1 : 0);
	return input.revents & POLLIN ? "-" : "perf.data";
}

static void hold_message(struct diag *diag, enum diag_level level __maybe_unused, const char *text)
{
	struct analysis *analysis = container_of(diag, struct analysis, diag);
	struct buf copy = { 0 };

	if (analysis->messages.nr == MAX_HELD_MESSAGES)
		return;
	buf__add_printable(&copy, text, strlen(text));
	vec__push(&analysis->messages, buf__str(&copy));
}

void analysis__hold_messages(struct analysis *analysis)
{
	analysis->diag.print = hold_message;
}

static int analysis__check_kernel_files(struct analysis *analysis)
{
	const struct machine_options *machine = &analysis->session_options.machine;
	const char *const files[][2] = { { "vmlinux", machine->vmlinux },
					 { "kallsyms", machine->kallsyms },
					 { "guestvmlinux", machine->guest_vmlinux },
					 { "guestkallsyms", machine->guest_kallsyms },
					 { "guestmodules", machine->guest_modules } };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		/* A vmlinux may be under the symfs. */
		if (files[i][1] && access(files[i][1], R_OK) &&
		    !(analysis->session_options.symfs && strstr(files[i][0], "vmlinux")))
			return error__set(&analysis->err, error__errno(), "%s: %m; correct --%s",
					  files[i][1], files[i][0]);
	}
	return 0;
}

static void let_writer_finish(int signal __maybe_unused)
{
}

/* Ctrl-C reaches a pipeline's recorder too, which ends the input. A second one ends us. */
static bool survive_interrupt_on_pipe(const char *input)
{
	struct sigaction action = { .sa_handler = let_writer_finish,
				    .sa_flags = SA_RESETHAND | SA_RESTART },
			 before;
	struct stat st;

	return !strcmp(input, "-") && !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode) &&
	       !sigaction(SIGINT, NULL, &before) && before.sa_handler == SIG_DFL &&
	       !sigaction(SIGINT, &action, NULL);
}

static bool is_directory(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

int analysis__check_paths(struct analysis *analysis)
{
	const struct source_prefix *prefix = &analysis->listing_options.prefix;
	const char *symfs = analysis->session_options.symfs;

	if (symfs && *symfs && !is_directory(symfs))
		return error__set(
			&analysis->err, -ENOTDIR,
			"%s: no such directory; give --symfs the root of the recorded files",
			symfs);
	if (prefix->dir && !is_directory(prefix->dir))
		return error__set(&analysis->err, -ENOTDIR,
				  "%s: no such directory; give --prefix the root of the sources",
				  prefix->dir);
	if (prefix->strip < 0 || (prefix->strip && !prefix->dir))
		return error__set(
			&analysis->err, -EINVAL,
			"--prefix-strip %d: give a number of directories, and --prefix with it",
			prefix->strip);
	return analysis__check_kernel_files(analysis);
}

int analysis__fit_options(struct analysis *analysis)
{
	const struct recording *recording = &analysis->session.recording;
	int ret;

	if (analysis->profile_options.ignore_callees && !recording__has_callchains(recording))
		return error__set(
			&analysis->err, -EINVAL,
			"%s: it has no call chains for --ignore-callees to cut; record with -g",
			recording->path);
	if ((analysis->profile_options.states || analysis->profile_options.hide_idle) &&
	    recording__check_states(recording, &analysis->err))
		return -EINVAL;
	ret = filter__init(&analysis->filter, &analysis->filter_options, recording, &analysis->err);
	if (ret)
		return ret;
	return event_switch__init(&analysis->event_switch, &analysis->switch_options, recording,
				  &analysis->err);
}

static int analysis__count_waits(struct analysis *analysis)
{
	struct recording *recording = &analysis->session.recording;
	struct waits *waits = &analysis->session.waits;

	if (recording__has_wall(recording))
		return 0;
	if (!recording__can_count_waits(recording))
		return error__set(
			&analysis->err, -EINVAL,
			"%s: --wall needs both samples and records of context switches; record with --wall, or with -e context-switches -c 1 -g --switch-events",
			recording->path);
	waits__init(waits, recording);
	if (waits->unsampled_time >= NSEC_PER_MSEC)
		diag__warn(
			&analysis->diag,
			"%s: %.3f s of waiting is left out, in threads that have no sample; record with -c 1, and without :u",
			recording->path, (double)waits->unsampled_time / NSEC_PER_SEC);
	return 0;
}

static int analysis__find_inputs(struct analysis *analysis, struct series *series)
{
	str_vec *words = &analysis->earlier_inputs;
	int ret;

	vec__push(words, analysis->input ?: default_input());
	ret = inputs__expand(words, &analysis->arena, series, &analysis->err);
	vec__exit(words);
	if (ret)
		return ret;
	analysis->input = series->name;
	if (series->paths.nr > 1 && analysis->only_one)
		return error__set(&analysis->err, -EINVAL, "%s: these are %zu recordings; %s",
				  series->name, series->paths.nr, analysis->only_one);
	return 0;
}

static u64 series__size(const struct series *series)
{
	struct stat st;
	u64 size = 0;

	vec__for_each(path, &series->paths)
		size += stat(*path, &st) ? 0 : st.st_size;
	return size;
}

static int analysis__open_session(struct analysis *analysis, const struct series *series)
{
	bool survives;
	int ret;

	if (series__size(series) > MAX_SMALL_INPUT)
		heap__expect_growth(parallel__workers());
	/* How long a wait is, only later records say. */
	if (analysis->wall)
		analysis->session_options.recording.follow_after_ms = 0;
	survives = survive_interrupt_on_pipe(analysis->input);
	analysis->opened = true;
	ret = session__open_series(&analysis->session, series, &analysis->session_options,
				   &analysis->err);
	if (survives && !analysis->session.recording.stream.following)
		signal(SIGINT, SIG_DFL);
	return ret;
}

int analysis__open(struct analysis *analysis)
{
	struct series series = { 0 };
	int ret = analysis__check_paths(analysis);

	if (ret)
		return ret;
	if (analysis->quiet)
		analysis->diag.verbose = -1;
	ret = analysis__find_inputs(analysis, &series) ?: analysis__open_session(analysis, &series);
	vec__exit(&series.paths);
	if (!ret && analysis->wall)
		ret = analysis__count_waits(analysis);
	if (ret)
		return ret;
	return analysis__fit_options(analysis);
}

bool analysis__wants_language(const struct analysis *analysis)
{
	const struct profile_options *options = &analysis->profile_options;
	const struct filter_options *filter = &analysis->filter_options;

	if (options->lang_only || analysis->all_frames)
		return options->lang_only;
	return !filter->dsos && !filter->symbols && !filter->symbol_part && !options->branches &&
	       !options->access_fields && !options->ignore_callees && !options->parent;
}

void analysis__prefer_language(struct analysis *analysis, const struct hists_options *hists)
{
	for (size_t i = 0; i < hists->nr_keys; i++) {
		if (!strcmp(hists->keys[i]->name, "symbol") || hists->keys[i]->needs & NEEDS_LINES)
			analysis->profile_options.lang_only = analysis__wants_language(analysis);
	}
}

/* As in perf, a few samples that the kernel dropped with no buffer full are worth no warning. */
static void analysis__warn_of_losses(struct analysis *analysis)
{
	const struct session *session = &analysis->session;
	u64 lost = session__lost(session);
	double percent = session__lost_percent(session);

	if (!session->lost_records && percent <= MAX_QUIET_LOSS)
		return;
	diag__warn(&analysis->diag,
		   "%s: lost %" PRIu64
		   " records while recording (%.2f%%); %srecord with a larger -m or %s",
		   analysis->input, lost, percent,
		   session->lost_records ? "" : "if record said that buffers were full, ",
		   recording__how_to_sample_less(&session->recording));
}

void analysis__build(struct analysis *analysis)
{
	const struct session *session = &analysis->session;

	analysis->profile_options.mangled = !analysis->demangle;
	filter__restrict(&analysis->filter, &analysis->profile_options);
	if (analysis->built)
		profile__exit(&analysis->profile);
	profile__build(&analysis->profile, session, &analysis->profile_options);
	analysis->built = true;
	if (!session->recording.stream.following || session->recording.stream.ended)
		analysis__warn_of_losses(analysis);
	if (analysis->profile.nr_malformed)
		diag__warn(&analysis->diag,
			   "%s: skipped %" PRIu64
			   " samples that are malformed or of an unknown event",
			   analysis->input, analysis->profile.nr_malformed);
}

int analysis__refuse_no_samples(struct analysis *analysis)
{
	__autofree char *why = no_samples__why(&analysis->profile);

	return error__set(&analysis->err, -ENODATA, "%s: it has no samples%s", analysis->input,
			  why);
}

void analysis__warn_of_no_samples(struct analysis *analysis)
{
	analysis__refuse_no_samples(analysis);
	diag__warn(&analysis->diag, "%s", analysis->err.text);
}

int analysis__check_output(struct analysis *analysis, const char *path)
{
	return rewriter__check_output(&analysis->session.recording, path, &analysis->err);
}

void analysis__want_event(struct analysis *analysis, const char *name, bool alone)
{
	const struct view_event *event;
	struct view_events events;
	u32_vec evsels = { 0 };

	if (!name)
		return;
	view_events__init(&events, &analysis->session.recording,
			  analysis->profile_options.split_pmus);
	event = view_events__find(&events, name, &evsels);
	if (event && evsels.nr < event->nr_parts)
		analysis->profile_options.split_pmus = true;
	for (size_t i = 0; alone && i < evsels.nr; i++)
		*u64map__slot(&analysis->filter.evsels, evsels.items[i]) = 1;
	vec__exit(&evsels);
	view_events__exit(&events);
}

int analysis__choose_event(struct analysis *analysis, const str_vec *events, const char **event)
{
	u32_vec evsels = { 0 };
	const struct view_event *wanted =
		*event ? view_events__find(&analysis->profile.events, *event, &evsels) : NULL;

	vec__exit(&evsels);
	vec__for_each(name, events) {
		if (!*event || (wanted && !strcmp(*name, wanted->name))) {
			*event = *name;
			return 0;
		}
	}
	if (*event && analysis->profile.nr_samples)
		return error__set(&analysis->err, -ENOENT,
				  "%s: it has no samples of '%s'; evlist shows its events",
				  analysis->input, *event);
	return analysis__refuse_no_samples(analysis);
}

void analysis__note_other_events(struct analysis *analysis, const str_vec *events)
{
	if (events->nr > 1)
		diag__note(&analysis->diag,
			   "%s: only the event %s is shown; use -e to choose another, such as %s",
			   analysis->input, events->items[0], events->items[1]);
}

int analysis__wrote(struct analysis *analysis, int ret)
{
	/* A reader that has seen enough is no failure. */
	if (!ret || ret == -EPIPE)
		return 0;
	return error__set(&analysis->err, ret, "standard output: %s; send it elsewhere",
			  strerror(-ret));
}

int analysis__print(struct analysis *analysis, struct buf *out)
{
	int ret = buf__flush(out, STDOUT_FILENO);

	buf__exit(out);
	return analysis__wrote(analysis, ret);
}

int analysis__begin_text(struct analysis *analysis)
{
	struct buf out = { 0 };

	pager__start(&analysis->pager);
	if (analysis->header || analysis->session_options.recording.header_only)
		header__print(&analysis->session.recording, analysis->full_header, &out);
	return analysis__print(analysis, &out);
}

int analysis__exit(struct analysis *analysis, int ret)
{
	head_start__wait(&analysis->session.head_start);
	vec__for_each(message, &analysis->messages) {
		builtin__fail("%s", *message);
		free((char *)*message);
	}
	vec__exit(&analysis->messages);
	if (ret)
		builtin__fail("%s", analysis->err.text);
	pager__finish(&analysis->pager);
	if (analysis->built)
		profile__exit(&analysis->profile);
	filter__exit(&analysis->filter);
	event_switch__exit(&analysis->event_switch);
	if (analysis->opened)
		session__close(&analysis->session);
	vec__exit(&analysis->earlier_inputs);
	arena__exit(&analysis->arena);
	diag__exit(&analysis->diag);
	return ret != 0;
}
