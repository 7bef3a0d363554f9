# SPDX-License-Identifier: GPL-2.0-only
LIBS += -ldeflate
$(O)/util/output/page/flamegraph-page.o: $(wildcard $(addprefix util/output/page/*.,html css js) util/output/page/*/*.js)
