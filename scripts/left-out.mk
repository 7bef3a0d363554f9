# SPDX-License-Identifier: GPL-2.0-only
# How the fragments in scripts/make go without an optional part, and how make says so at its end.
# The texts must hold no comma and no quote.

# has_header HEADER [CONDITION]: the condition is a constant of C without blanks, and tells a version
# that is new enough.
has_header = $(shell echo '_Static_assert($(or $(word 2,$(1)),1), "");' | \
	$(CC) -D_GNU_SOURCE $(CPPFLAGS) -fsyntax-only -include $(firstword $(1)) -x c - 2>/dev/null && echo y)

# note_choice TEXT: a recipe that changes its file only when the text changes.
note_choice = mkdir -p $(@D) && { echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@; }

# leave_out NAME,WHAT IS LOST,DEBIAN PACKAGES[,FILE]: for a part that NO_NAME=1 or a missing
# package rules out. FILE is what an earlier build may have made of it.
define leave_out
$(eval LEFT_OUT_NOTES += echo '  Left out: $(2) ($(if $(NO_$(1)),NO_$(1) is set,install $(3)))';)
$(eval STALE_FILES += $(4))
endef

# optional_file FILE,WHAT IS LOST: a resource that is made with "attempt".
define optional_file
$(eval BUILT_RESOURCES += $(1))
$(eval LEFT_OUT_NOTES += [ -e $(1) ] || echo '  Left out: $(2) (it did not compile; see $(1).log)';)
endef

# Builds that share RESOURCE_DIR can run at once, so each writes under a name of its own first.
UNFINISHED = $@.$(notdir $(O))

# attempt COMMAND: a recipe that makes $(UNFINISHED), and whose failure does not stop the build.
attempt = if { $(1); } 2>$(UNFINISHED).log; \
	then cat $(UNFINISHED).log >&2; mv $(UNFINISHED) $@; rm -f $(UNFINISHED).log $@.log; \
	else mv $(UNFINISHED).log $@.log; rm -f $@; fi

name_what_is_left_out = rm -f $(STALE_FILES); $(LEFT_OUT_NOTES)
