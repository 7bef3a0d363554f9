# SPDX-License-Identifier: GPL-2.0-only
# libunwind, libcapstone and libdebuginfod are loaded when first needed (object/dynlib.h).
LIBS += -ldw -lelf -liberty -ldeflate -llzma -lzstd
