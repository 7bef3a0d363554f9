# SPDX-License-Identifier: GPL-2.0-only
# libdw, libunwind, liblzma and libdebuginfod are loaded when first needed (object/dynlib.h).
LIBS += -liberty -ldeflate -lzstd
