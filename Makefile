# SPDX-License-Identifier: GPL-2.0-only
# The rules are in Makefile.perf; this runs them with one job for each core.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
GOALS := $(or $(MAKECMDGOALS),all)

.PHONY: $(GOALS) forward
$(GOALS): forward
	@:
forward:
	@$(MAKE) -f Makefile.perf --no-print-directory -j$(JOBS) $(GOALS)
