// SPDX-License-Identifier: GPL-2.0-only
#include "format/pipe-features.h"

#include "base/cursor.h"

static void writer__count_cpus(const struct writer *writer, u32 *present, u32 *online)
{
	struct buf feature = { 0 };
	struct cursor cur;

	writer__join_feature(writer, FEATURE_NRCPUS, &feature);
	cur = cursor__make(feature.data, feature.len, writer->options.swap);
	*present = cursor__u32(&cur);
	*online = cursor__u32(&cur);
	buf__exit(&feature);
}

/*
 * What ends the features for perf 6.1 is the scheduler's domains to perf 7, which complains unless
 * it lists each online CPU. So it does, with no domains.
 */
static void writer__describe_no_domains(struct writer *writer, u32 online)
{
	struct buf out = { 0 };

	buf__u64(&out, 0); /* the version of the statistics, and the most domains */
	for (u32 cpu = 0; cpu < online && out.len < RECORD_MAX_SIZE; cpu++) {
		writer__encode_u32(&out, cpu, writer->options.swap);
		buf__u32(&out, 0);
	}
	writer__add_feature(writer, FEATURE_CPU_DOMAIN_INFO, buf__span(&out));
	buf__exit(&out);
}

/*
 * The topology may end before its dies, as it does on arm64, and perf would take the padding of its
 * record for their start. So there is enough padding to be a whole list of none.
 */
static void writer__pad_topology(struct writer *writer, u32 present)
{
	struct buf topology = { 0 };

	writer__join_feature(writer, FEATURE_CPU_TOPOLOGY, &topology);
	if (topology.len % 8) {
		topology.len = 0;
		buf__fill(&topology, 0, (1 + min(present, RECORD_MAX_SIZE)) * sizeof(u32));
		writer__add_feature(writer, FEATURE_CPU_TOPOLOGY, buf__span(&topology));
	}
	buf__exit(&topology);
}

void writer__fit_features_to_pipe(struct writer *writer)
{
	u32 present, online;

	writer__count_cpus(writer, &present, &online);
	writer__pad_topology(writer, present);
	if (online && !writer->features[PIPE_FEATURE_END].present)
		writer__describe_no_domains(writer, online);
}
