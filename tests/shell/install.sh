#!/bin/bash
# Installing and packaging
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 600
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/in-step.sh
. "$TESTS/shell/lib/in-step.sh"

unset MAKEFLAGS MAKELEVEL SANITIZE

need_checkout() {
	[ -e "$ROOT/Makefile.perf" ] || skip "this is no checkout"
	need make node
	need_events
}

# main_job PROGRAM: from a command to a report of its hot function, in a directory of its own.
main_job() {
	mkdir job
	cp "$WORKLOADS/hot/hot.js" job
	(cd job && in_step "$1" record -q -e cpu-clock:u --jit -g -- node "${IN_STEP[@]}" --no-turbo-inlining hot.js 0.3 && "$1" report --stdio) >reported
	has reported '\] inner .*hot.js'
}

test_install_and_uninstall() {
	need_checkout
	need asciidoctor
	make -s -C "$ROOT" install DESTDIR="$PWD/stage" prefix='/opt/my live' >/dev/null
	mv 'stage/opt/my live' moved
	empty "$(find stage ! -type d)" "what is outside the prefix"
	main_job "$PWD/moved/bin/liveperf"
	moved/bin/liveperf record -q -e cpu-clock:u --jit -- env >environment
	has environment "^PHP_INI_SCAN_DIR=:$PWD/moved/lib/liveperf/util/runtime/php/ini$"
	has environment "^LD_PRELOAD=$PWD/moved/lib/liveperf/libliveperf-guard.so$"
	if built_with jvmti; then
		moved/bin/liveperf record -q -e cpu-clock:u --jit --no-jit-guard -- env >environment
		has environment "agentpath:$PWD/moved/lib/liveperf/libliveperf-jvmti.so"
	fi
	has moved/share/man/man1/liveperf-record.1 '^\.TH "LIVEPERF\\-RECORD"'
	has moved/share/man/man1/liveperf-report.1 'symfs'
	has moved/lib/systemd/system/liveperf-agent.service '^ExecStart="/opt/my live/bin/liveperf" agent '

	# shellcheck source=../../scripts/completion.bash
	. moved/share/bash-completion/completions/liveperf
	COMP_WORDS=(liveperf rec) COMP_CWORD=1 && _liveperf moved/bin/liveperf rec liveperf
	equal "${COMPREPLY[*]}" record
	COMP_WORDS=(liveperf record --ji) COMP_CWORD=2 && _liveperf moved/bin/liveperf --ji record
	equal "${COMPREPLY[*]}" --jit

	if "$UPSTREAM" version >/dev/null 2>&1; then
		PATH=$PWD/moved/bin:$PATH "$UPSTREAM" live report --stdio -i job/perf.data >plugin
		has plugin '\] inner .*hot.js'
	fi
	make -s -C "$ROOT" uninstall prefix="$PWD/moved"
	empty "$(find moved ! -type d)" "what is left"
}

test_debian_package() {
	need_checkout
	need dpkg-deb dpkg-shlibdeps
	make -s -C "$ROOT" deb >/dev/null
	local library package=("$ROOT"/build/liveperf_*.deb)
	dpkg-deb -f "${package[-1]}" Depends >depends
	for library in libc6 libzstd libelf1 libdw1; do
		has depends "(^|, )$library"
	done
	# Each library has the name that this release gives it.
	dpkg-deb -f "${package[-1]}" Recommends | cat depends - | tr , '\n' | awk 'NF { print $1 }' >libraries
	xargs dpkg-query -s <libraries >status
	lacks status '^Status: .*(not-installed|config-files)'
	dpkg-deb -x "${package[-1]}" root
	main_job "$PWD/root/usr/bin/liveperf"
	if built_with libcurl; then
		has depends '(^|, )libcurl'
	fi
	equal "$(find root -name 'liveperf-agent.service*')" root/usr/lib/systemd/system/liveperf-agent.service
	dpkg-deb -I "${package[-1]}" postinst >script
	has script try-restart
	lacks script 'systemctl (enable|start|restart)'
}

test_systemd_accepts_the_unit() {
	need_checkout
	need systemd-analyze
	mkdir bin
	ln -s "$PERF" bin/liveperf
	make -s -C "$ROOT" install-unit prefix="$PWD"
	local unit=$PWD/lib/systemd/system/liveperf-agent.service
	systemd-analyze verify --man=no "$unit" 2>complaints
	lacks complaints liveperf
	# Of 100, where a service of root's with no sandbox has 96.
	systemd-analyze security --offline=true --threshold=40 "$unit" >exposure
	has exposure 'Overall exposure level'
}

# One build serves both, since the tarball is shown to hold just what the clone does.
test_clone_and_tarball_without_optional_libraries() {
	need_checkout
	git -C "$ROOT" rev-parse -q --verify HEAD:Makefile.perf >/dev/null 2>&1 || skip "this is no git repository"
	git -c safe.directory='*' clone -q "file://$ROOT" clone
	make -s -C clone dist >/dev/null
	tar -xzf clone/build/liveperf-*.tar.gz
	diff -r -x .git -x build clone liveperf-*
	# One header is there, but too old.
	mkdir -p old/bpf
	printf '#define LIBBPF_%s_VERSION %s\n' MAJOR 0 MINOR 8 >old/bpf/libbpf_version.h
	make -s -C clone install WERROR=1 CFLAGS=-O0 CPPFLAGS="-I$PWD/old" prefix="$PWD/installed" ASCIIDOCTOR=absent \
		NO_JVMTI=1 NO_LIBCAPSTONE=1 NO_LIBDEBUGINFOD=1 NO_LIBLZMA=1 NO_LIBPFM4=1 NO_LIBTRACEEVENT=1 \
		NO_LIBUNWIND=1 NO_NCURSES=1 >made
	has made 'Left out: probes and record --off-cpu \(install libbpf-dev 1.1 or later\)'
	has made 'Left out: the terminal browser \(NO_NCURSES is set\)'
	equal "$(grep -c 'Left out' made)" 9 "the number of parts that make names"
	rm -rf clone
	main_job "$PWD/installed/bin/liveperf"
	installed/bin/liveperf version --build-options >options
	has options 'zstd: \[ on  \]'
	lacks options '(jvmti|libclang|libcapstone|debuginfod|lzma|libtraceevent|libunwind|libpfm4|ncurses|libbpf|bpf_skeletons): \[ on'
	ldd installed/bin/liveperf >libraries
	lacks libraries 'traceevent|ncurses'
	refuses 'probe.c: .*without libbpf' installed/bin/liveperf record -e cpu-clock,probe.c true
	refuses 'off-cpu: .*without libbpf' installed/bin/liveperf record --off-cpu true
	refuses 'without ncurses; use --stdio' installed/bin/liveperf report --tui -i job/perf.data
}

# Make goes on past such a part, so nothing else would notice that one has stopped compiling.
test_no_optional_part_fails_to_compile() {
	need_checkout
	make -s -C "$ROOT" >made
	lacks made 'did not compile'
}

# The objects are those of ./perf, which saves compiling them.
test_another_directory_and_a_part_that_does_not_compile() {
	need_checkout
	built_with libbpf || skip "this build has no libbpf"
	make -s -C "$ROOT" >/dev/null
	mkdir out jdk
	cp -a "$ROOT"/build/release/{left-out,perf.o,builtin,tests,util} out
	touch before
	make -s -C "$ROOT" O="$PWD/out" NO_LIBCLANG=1 JDK_INCLUDE="$PWD/jdk" BPF_CLANG=false >made
	has made "Left out: record --off-cpu \(it did not compile; see $PWD/out/off-cpu.bpf.o.log\)"
	has made 'Left out: the agent for a JVM that is not read from outside \(it did not compile'
	has out/libliveperf-jvmti.so.log 'jvmti.h'
	empty "$(find "$ROOT/perf" "$ROOT/build/release" -type f -newer before)" "what changed in the tree"
	out/perf record -q -e cpu-clock:u --jit -- printenv LD_PRELOAD >preloaded
	equal "$(cat preloaded)" "$PWD/out/libliveperf-guard.so"
	main_job "$PWD/out/perf"
}

run_test "$@"
