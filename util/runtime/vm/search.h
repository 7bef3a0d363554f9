/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looks for a virtual machine in a running process: in its program, which may have any name, and in
 * the libraries that have a runtime's name. Each file is inspected once. One thread at a time may
 * use a search.
 */
#ifndef LIVEPERF_RUNTIME_VM_SEARCH_H
#define LIVEPERF_RUNTIME_VM_SEARCH_H

#include "runtime/table.h"
#include "runtime/vm/vm.h"

struct vm_search;

struct vm_search *vm_search__new(void);
/* Takes NULL too. */
void vm_search__delete(struct vm_search *search);

/*
 * Makes a vm that has not started, of which the caller fills in the rest. Returns -ENOENT if the
 * process has none. Any other error comes with a clause in @err, and with *@runtime.
 */
int vm_search__in_process(struct vm_search *search, pid_t pid, enum runtime *runtime,
			  struct vm **vm, struct error *err);
/* Returns 0 if @pid has a virtual machine that can be read, or else an error as above. */
int vm_search__try(struct vm_search *search, pid_t pid, enum runtime *runtime, struct error *err);

/* Says @why a process cannot be read. A server has many that are alike, so it says that once. */
void vm_search__tell(struct vm_search *search, pid_t pid, enum runtime runtime, const char *why,
		     struct diag *diag);

/* Starts @vm. An error other than -EAGAIN and -ESRCH comes with a clause. */
int vm__start(struct vm *vm, struct error *err);

/* Returns whether @path has the name of a runtime that is a virtual machine. */
bool path__names_vm(const char *path);
/* Returns whether a program holds or links to one, or is a script that names one. */
bool program__may_start_vm(const char *path);

#endif
