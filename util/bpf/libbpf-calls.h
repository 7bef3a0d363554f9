/* SPDX-License-Identifier: GPL-2.0-only */
/* libbpf, loaded only by a recording that has a use for it. */
#ifndef LIVEPERF_BPF_LIBBPF_CALLS_H
#define LIVEPERF_BPF_LIBBPF_CALLS_H

#ifdef NO_LIBBPF
/* Just enough for the headers that name its types. No source that calls it is built. */
#include <linux/bpf.h>

struct btf;
struct libbpf {
	char nothing;
};
#else
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "object/dynlib.h"

/* clang-format off */
#define LIBBPF(X)										\
	X(libbpf_set_print) X(libbpf_num_possible_cpus) X(bpf_object__open_mem)			\
	X(bpf_object__load) X(bpf_object__close) X(bpf_object__btf) X(bpf_object__next_map)	\
	X(bpf_object__next_program) X(bpf_object__find_map_by_name) X(bpf_program__name)	\
	X(bpf_program__section_name) X(bpf_program__type) X(bpf_program__fd)			\
	X(bpf_program__set_autoload) X(bpf_program__set_log_buf) X(bpf_program__attach)		\
	X(bpf_link__destroy) X(bpf_map__fd) X(bpf_map__name) X(bpf_map__type)			\
	X(bpf_map__key_size) X(bpf_map__value_size) X(bpf_map__is_internal)			\
	X(bpf_map__map_flags) X(bpf_map__set_map_flags) X(bpf_map__set_initial_value)		\
	X(bpf_map__set_pin_path) X(bpf_map_lookup_elem) X(bpf_map_update_elem)			\
	X(bpf_map_delete_elem) X(bpf_map_get_next_key) X(btf__load_vmlinux_btf) X(btf__free)	\
	X(btf__type_cnt) X(btf__type_by_id) X(btf__name_by_offset) X(btf__raw_data)		\
	X(btf_dump__new) X(btf_dump__dump_type) X(btf_dump__free) X(ring_buffer__new)		\
	X(ring_buffer__add) X(ring_buffer__consume) X(ring_buffer__free)
/* clang-format on */

struct libbpf {
	LIBBPF(DYNLIB_POINTER)
};

static inline int libbpf__load(struct libbpf *lib, struct error *err)
{
	if (!dynlib__load("libbpf.so.1", LIBBPF, lib))
		return error__set(err, -ENOTSUP,
				  "libbpf.so.1: cannot load it; install libbpf 1.1 or later");
	lib->libbpf_set_print(NULL);
	return 0;
}
#endif

#endif
