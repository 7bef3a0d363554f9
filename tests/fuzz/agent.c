// SPDX-License-Identifier: GPL-2.0-only
#include "agent/cgroup-path.h"
#include "agent/parcel.h"
#include "agent/reply.h"
#include "agent/server.h"
#include "base/str.h"
#include "host/process.h"
#include "tests/fuzz/targets.h"

static void insist_on_text(const char *text)
{
	if (!text_is_printable(text, strlen(text)))
		abort();
}

bool fuzz_agent_text(struct span input)
{
	__autofree char *text = xstrndup(input.size ? (const char *)input.data : "", input.size);
	label_vec labels = { 0 }, headers = { 0 }, accepted = { 0 };
	struct process_account account;
	char name[MAX_LABEL_SIZE + 1];
	struct arena arena = { 0 };
	struct cgroup_names names;
	bool understood;
	u64 ns;

	cgroup_names__parse(&names, text);
	insist_on_text(names.unit);
	insist_on_text(names.container);
	insist_on_text(names.pod);
	label__clean(text, name);
	insist_on_text(name);
	understood = *names.unit || *names.container;
	understood |= mounts__find_container_name(text, "1", name);
	understood |= process_account__parse(&account, text);
	understood |= !str__to_duration(text, &ns);
	understood |= !labels__parse(&labels, text, &arena);
	vec__for_each(label, &labels)
		labels__set_users(&accepted, *label, "", NULL);
	understood |= !headers__parse(&headers, text, &arena);
	vec__for_each(header, &headers)
		insist_on_text(header->value);
	vec__exit(&labels);
	vec__exit(&headers);
	vec__exit(&accepted);
	arena__exit(&arena);
	return understood;
}

bool fuzz_parcel(struct span input)
{
	request_vec requests = { 0 };
	struct buf again = { 0 };
	bool understood = !parcel__decode(input, &requests);

	vec__for_each(request, &requests)
		parcel__add(&again, request);
	if (understood && again.len != input.size)
		abort();
	vec__exit(&requests);
	buf__exit(&again);
	return understood;
}

bool fuzz_reply(struct span input)
{
	struct reply reply = { .status = 200, .is_protobuf = true };
	struct buf text = { 0 };
	bool is_partial;

	buf__add(&reply.body, input.data, input.size);
	is_partial = reply__is_partial(&reply);
	reply__describe(&reply, &(label_vec){ 0 }, &text);
	reply.status = 400;
	reply__describe(&reply, &(label_vec){ 0 }, &text);
	insist_on_text(buf__str(&text));
	buf__exit(&text);
	buf__exit(&reply.body);
	return is_partial;
}
