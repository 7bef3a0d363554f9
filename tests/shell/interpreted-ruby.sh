#!/bin/bash
# The frames of Ruby, read from outside
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

CALLS=$WORKLOADS/calls.rb
BUSY='Object#spin;Object#busy'
MAIN='block in <main>;Array#each;<main>;'

line_of() {
	grep -n "# $1\$" "$CALLS" | cut -d : -f 1
}

# Writes "stacks": a line for each sample with Ruby's frames, innermost first. Only a function that
# is not in calls.rb or in Ruby itself keeps its file.
ruby_stacks() {
	"$PERF" script -F ip,sym | awk '
		$2 ~ /^rb::/ { $1 = ""; sub(/^ rb::/, ""); sub(/@(\/.*calls\.rb|<internal:.*>):[0-9]+$/, ""); line = line $0 ";" }
		$2 == "[unread]" { line = line $2 ";" }
		!NF && line { print line; line = "" }' >stacks
}

# play RUNTIME SECONDS SCENE...
play() {
	need_runtime "$1"
	record --jit -g -- "${hot[0]}" --disable-gems ${JIT:+"$JIT"} "$CALLS" "${@:2}"
	equal "$(cat out)" "done" "the program's output"
	lacks err 'warning'
	ruby_stacks
}

# mostly AMONG CALLERS: of the stacks that have the first text, 90% end with the second.
mostly() {
	local all
	awk -v text="$1" 'index($0, text)' stacks >among
	all=$(wc -l <among)
	at_least "$all" 20 "the number of stacks with $1"
	at_least "$(awk -v end="$2" 'substr($0, length - length(end) + 1) == end' among | wc -l)" $((all * 9 / 10)) \
		"the number of '$2' in"$'\n'"$(sort among | uniq -c | sort -rn | first 5 | cut -c -300)"$'\n'
}

every_kind_of_call() {
	local scene="Scenes.methods_of_all_kinds;$MAIN" name
	play "$1" 0.04 methods_of_all_kinds threads fibers unlocked forked
	for name in 'Shop::Taxed#tax' 'Shop::Cart#-@' 'Shop::Cart.open' 'block in <class:Cart>' nameless; do
		mostly "$BUSY;$name;" "$BUSY;$name;$scene"
	done
	name='Shop::Cart#nested'
	mostly "$name;" "block (2 levels) in $name;Array#each_index;block in $name;Array#map;$name;$scene"
	mostly rescuing "Object#busy;rescue in Shop::Cart#rescuing;Shop::Cart#rescuing;$scene"
	mostly in_thread "Object#busy;Scenes.in_thread;block (3 levels) in Scenes.threads;"
	at_least "$(count in_thread stacks)" 200 "the samples of four threads"
	mostly in_fiber 'Scenes.in_fiber;block in Scenes.fibers;'
	mostly outside_fiber "Scenes.outside_fiber;Scenes.fibers;$MAIN"
	mostly Zlib.deflate 'Zlib.deflate;Scenes.deflating;block (2 levels) in Scenes.unlocked;'
	mostly in_child 'Scenes.in_child;block (2 levels) in Scenes.forked;Kernel#fork;block in Scenes.forked;'
}

test_calls_in_debians_ruby() { every_kind_of_call ruby-system; }
test_calls_in_ruby_3_2() { every_kind_of_call ruby-3.2; }
test_calls_in_ruby_3_3() { every_kind_of_call ruby-3.3; }
test_calls_in_ruby_3_4() { every_kind_of_call ruby-3.4; }
test_calls_in_newest_ruby() { every_kind_of_call ruby; }
test_calls_with_yjit() { JIT=--yjit every_kind_of_call ruby; }
test_calls_with_zjit() { JIT=--zjit every_kind_of_call ruby; }

# Sets "library" to a copy of the newest Ruby's, which may be changed and then preloaded.
copy_library() {
	need_runtime ruby
	library=$PWD/libruby.so.4
	cp "${hot[0]%/*}/../lib/libruby.so" "$library"
}

test_stripped_library_exports_nothing_of_the_vm() {
	need strip
	copy_library
	strip "$library"
	record --jit -g -- env "LD_PRELOAD=$library" "${hot[0]}" --disable-gems "$CALLS" 0.2 shares
	ruby_stacks
	mostly heavy "Shop::Cart#heavy;Scenes.shares;$MAIN"
	"$PERF" script -F ip,dso >frames
	has frames "$library"
}

# claims VERSION: records a Ruby whose library says that it is of that version.
claims() {
	"${hot[0]}" -e 'File.binwrite(ARGV[0], File.binread(ARGV[1]).gsub("#{RUBY_VERSION}\0") { ARGV[2].ljust(_1.size, "\0") })' \
		"$library" "${hot[0]%/*}/../lib/libruby.so" "$1"
	record --jit -g -- env "LD_PRELOAD=$library" "${hot[0]}" --disable-gems "$CALLS" 0.3 shares
	ruby_stacks
	empty "$(cat stacks)" "Ruby's frames"
}

test_unknown_version_or_layout_is_refused() {
	copy_library
	claims 5.0.0
	has err 'is Ruby 5.0.0, whose frames are left out: only versions 3.1 to 4.0 are known'
	claims 3.3.0
	has err 'is Ruby 3.3.0, whose frames are left out: its classes are not laid out as in that release'
}

test_shares_of_functions_and_lines() {
	play ruby-system 0.6 shares lines
	three_to_one "$(count '#heavy;' stacks)" "$(count '#légère;' stacks)"
	flat -s sym,srcline
	has flat '\] Scenes.lines /.*/calls.rb:[0-9]+ '
	# A line has too few samples of its own to judge by.
	flat --children -s srcline
	three_to_one "$(percent "calls.rb:$(line_of MOST) *$")" "$(percent "calls.rb:$(line_of REST) *$")"
}

test_c_frames_lie_between() {
	play ruby 0.05 methods_of_all_kinds deep
	"$PERF" report --stdio --no-children -s sym -g folded,caller >folded
	has folded "ruby_run_node;.*;Shop::Cart#nested [^;]*;Array#map;.*rb_ary_collect;.*rb_vm_exec;block in Shop::Cart#nested [^;]*:$(line_of NESTED);"
	mostly 'busy;Scenes.descend;' "busy;$(printf 'Scenes.descend;%.0s' {0..1000})Scenes.deep;$MAIN"
}

test_threads_that_share_native_threads() {
	RUBY_MN_THREADS=1 play ruby 0.1 threads ractors
	mostly in_thread 'Scenes.in_thread;block (3 levels) in Scenes.threads;'
	mostly in_ractor 'Scenes.in_ractor;block (2 levels) in Scenes.ractors;'
}

test_zjit_names_its_code_where_no_frames_are_read() {
	need_runtime ruby
	record --jit --native-only -g -- "${hot[@]}" 0.4
	flat -s sym,tier
	named '\] inner /.*hot.rb.* zjit' 15
}

test_running_process() {
	need_runtime ruby-system
	"${hot[0]}" --disable-gems "$CALLS" 60 threads &
	"$WORKS" $! 200
	record --jit -g -p $! -- "$WORKS" $! 400
	kill $!
	lacks err 'warning|restart'
	ruby_stacks
	mostly 'Object#busy' 'Scenes.in_thread;block (3 levels) in Scenes.threads;'
}

lends_no_name() {
	play "$1" 0.5 reused compacted
	at_least "$(count 'first.*first_caller' stacks)" 50 "the samples of the first code"
	at_least "$(count 'second.*second_caller' stacks)" 50 "the samples of the second code"
	lacks stacks 'first.*second|second.*first'
	matching -o 'Scenes.moved_[^;]*;Scenes.calls_[^;]*' stacks | sed -E 's/@[^;]*//g; s/Scenes.(calls_)?//g' >pairs
	at_least "$(wc -l <pairs)" 200 "the samples of methods that move"
	empty "$(awk -F ';' '$1 != $2' pairs)" "the methods under another's caller"
}

test_freed_or_moved_code_lends_no_name() { lends_no_name ruby-system; }
test_freed_or_moved_code_lends_no_name_in_newest_ruby() { lends_no_name ruby; }

run_test "$@"
