#!/bin/bash
# Names in files that are stripped, packed or gone
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

# build [FLAG...]: the program nameless and its library, whose file is not called as its soname is.
build() {
	need gcc strip nm
	need_events
	gcc -O1 -g -fno-toplevel-reorder -shared -fPIC -DLIBRARY -Wl,-soname,libn.so.1,--build-id "$@" \
		"$WORKLOADS/nameless.c" -o libn.so.1.2
	ln -sf libn.so.1.2 libn.so.1
	gcc -O1 -no-pie "$WORKLOADS/nameless.c" ./libn.so.1 -Wl,-rpath,"$PWD" -o nameless
}

# address FILE FUNCTION
address() {
	nm "$1" | awk -v name="$2" '$3 == name { sub(/^0*/, "0x", $1); print $1 }'
}

# rows [OPTION...]: the names of the functions in a report, the hottest first.
rows() {
	"$PERF" report -i perf.data -q --no-children -g none -s sym "$@" | awk 'NF { print $3 }'
}

test_a_stripped_function_is_one_row() {
	local inner outer own
	build
	inner=libn.so.1+$(address libn.so.1 inner) outer=libn.so.1+$(address libn.so.1 outer)
	own=nameless+$(address nameless own)
	strip libn.so.1.2 nameless
	record_with "$PERF" -N --call-graph dwarf -- ./nameless
	equal "$(rows | first)" "$inner"
	rows >names
	has names "^${own/+/\\+}$"
	lacks names sizeless
	equal "$(rows --symbols "$inner")" "$inner"
	"$PERF" report -i perf.data --stdio -g none >out 2>&1
	has out 'unnamed: the file has no symbol there .*libn.so.1.2.*install its debug symbols'

	"$PERF" annotate --stdio "$inner" >out
	equal "$(awk '$2 == ":" { sum += $1 } END { printf "%.0f", sum }' out)" 100
	"$PERF" annotate --stdio exported >out
	has out "<${outer/+/\\+}>"
	"$PERF" diff perf.data perf.data >out
	has out "${inner/+/\\+}$"
	"$PERF" data convert -i perf.data --to-folded out.folded
	has out.folded ";exported;${outer/+/\\+};${inner/+/\\+} [0-9]+$"
	"$PERF" data convert -i perf.data --to-pprof out.pb.gz
	gzip -dc out.pb.gz >out
	has out "${inner/+/\\+}"
	stacks "$PERF" >out
	has out '^\[unknown\];\[unknown\];exported;'
	lacks out '\+0x'
}

test_other_tables_bound_functions() {
	local flags inner
	need objcopy
	for flags in -Wl,--no-eh-frame-hdr -fno-asynchronous-unwind-tables; do
		build "$flags" -fno-unwind-tables
		inner=libn.so.1+$(address libn.so.1 inner)
		strip --keep-section=.debug_frame libn.so.1.2
		record_with "$PERF" -N -- ./nameless
		equal "$(rows | first)" "$inner" "with $flags, the hottest"
	done
}

test_a_label_ends_with_its_code() {
	[ "$(uname -m)" = x86_64 ] || skip "only x86-64 code is followed"
	build -fno-asynchronous-unwind-tables -fno-unwind-tables -g0 -DNO_CFI
	strip libn.so.1.2
	record_with "$PERF" -N -- ./nameless
	rows -d libn.so.1.2 >names
	has names '^exported$'
	has names '^libn.so.1\+0x'
	lacks names sizeless
}

test_dwarf_names_what_has_no_symbol() {
	build
	strip --keep-section='.debug_*' libn.so.1.2
	record_with "$PERF" -N -- ./nameless
	equal "$(rows | first)" inner
}

test_no_section_headers() {
	local style inner
	need llvm-objcopy
	for style in gnu sysv; do
		build -Wl,--hash-style=$style
		inner=libn.so.1+$(address libn.so.1 inner)
		llvm-objcopy --strip-sections libn.so.1.2
		record_with "$PERF" -N --call-graph dwarf -- ./nameless
		equal "$(rows | first)" "$inner"
		stacks "$PERF" >out
		at_least "$(share out . 'exported;main;')" 60 "with a $style hash, the share of exported"
	done
}

test_a_debug_file_without_its_program() {
	local linker id
	need objcopy eu-strip ld.lld ld.gold mold readelf
	for linker in bfd lld gold mold; do
		build -fuse-ld=$linker
		record_with "$PERF" -N -- ./nameless
		rows -d libn.so.1.2 -s sym,srcline >expected
		has expected '^inner$'
		id=$(readelf -n libn.so.1.2 | awk '/Build ID/ { print $3 }')
		objcopy --only-keep-debug libn.so.1.2 objcopy.debug
		eu-strip -f eu-strip.debug libn.so.1.2
		rm libn.so.1.2
		mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
		for file in objcopy.debug eu-strip.debug; do
			cp $file "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
			rows -d libn.so.1.2 -s sym,srcline --symfs root >got
			same_files got expected
		done
	done
	"$PERF" buildid-cache -a objcopy.debug
	equal "$(rows | first)" inner
	"$PERF" annotate --stdio inner >out 2>&1 || true
	has out 'no code: looked for .*libn.so.1.2'
}

test_libraries_inside_an_archive() {
	local name input spin
	need gcc python3 strip
	need_events
	[ "$(getconf PAGESIZE)" = 4096 ] || skip "the workload is for pages of 4 KiB"
	for name in left right; do
		gcc -O1 -g -shared -fPIC -nostdlib -DLIBRARY=$name -Wl,-e,enter "$WORKLOADS/packed.c" -o lib$name.so
	done
	spin=libright.so+$(address libright.so right)
	strip libright.so
	python3 - <<-'END'
		import zipfile
		with open("app.apk", "wb") as out, zipfile.ZipFile(out, "w") as archive:
		    archive.writestr("classes.dex", "x" * 5000)
		    for name in "libleft.so", "libright.so":
		        entry = zipfile.ZipInfo("lib/" + name)
		        entry.extra = bytes(-(out.tell() + 30 + len(entry.filename)) % 4096)
		        archive.writestr(entry, open(name, "rb").read())
	END
	rm libleft.so libright.so
	gcc -O1 "$WORKLOADS/packed.c" -o packed
	record_with "$PERF" -N --unwind-now --call-graph dwarf -- ./packed app.apk 100
	stacks "$PERF" >out
	at_least "$(share out '^spin' ';left;enter;main;')" 99
	record_with "$PERF" -N --call-graph dwarf -- ./packed app.apk 100
	"$PERF" archive -q
	for input in perf.data perf.data.archive; do
		stacks "$PERF" -i $input >out
		at_least "$(share out '^spin' ';left;enter;main;')" 99
		at_least "$(share out '^\[unknown' '^\[unknown\];enter;main;')" 90
		"$PERF" report -i $input -q --no-children -g none -s dso,sym,srcline >out
		has out 'app.apk +\[\.\] left +packed.c:1[23]'
		has out "app.apk +\[\.\] ${spin/+/\\+}"
		"$PERF" annotate -i $input --stdio left >out
		has out 'spin\(sum\);'
		rm -f app.apk
	done
}

test_split_dwarf_is_found_and_archived() {
	local form
	need gcc llvm-dwp
	need_events
	for form in dwo dwp; do
		mkdir -p build/objects build/bin
		(
			cd build
			gcc -O1 -g -gsplit-dwarf -fdebug-prefix-map="$PWD"=. -DLIBRARY=left -c \
				"$WORKLOADS/packed.c" -o objects/left.o
			echo 'long enter(void); int main(void) { for (int i = 0; i < 100; i++) enter(); }' |
				gcc -x c - -x none objects/left.o -o bin/program
			[ $form = dwo ] || { llvm-dwp objects/left.dwo -o bin/program.dwp && rm objects/left.dwo; }
		)
		record_with "$PERF" -N --call-graph dwarf -- build/bin/program
		"$PERF" archive -q
		stacks "$PERF" >out
		at_least "$(share out 'left;' '^spin')" 95 "from a .$form, the share of spin"
		rm -f build/objects/left.dwo build/bin/program.dwp
		stacks "$PERF" >bare 2>err
		lacks bare spin
		has err 'program: some inlined functions are missing.*\.dwp or \.dwo'
		rm -r build
		stacks "$PERF" -i perf.data.archive >archived
		same_files archived out
	done
}

run_test "$@"
