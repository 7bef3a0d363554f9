# SPDX-License-Identifier: GPL-2.0-only
LIBS += -lncursesw -ltinfo -ldeflate
$(O)/util/output/flamegraph-page.o: $(wildcard util/output/page/*)
