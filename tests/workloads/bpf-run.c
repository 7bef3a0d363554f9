// SPDX-License-Identifier: GPL-2.0-only
/* bpf-run REPEAT OBJECT...: loads each in turn, test-runs its program and unloads it. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		static char packet[64];
		LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet,
			    .data_size_in = sizeof(packet), .repeat = atoi(argv[1]));
		struct bpf_object *object = bpf_object__open(argv[i]);

		if (!object || bpf_object__load(object) ||
		    bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(object, NULL)),
					   &run))
			return 1;
		bpf_object__close(object);
		usleep(100000); /* its memory is freed a little later */
	}
	return 0;
}
