# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# Completion for bash. It asks the program itself, so it knows every command and option.
_liveperf() {
	local program=$1 word=$2 previous=$3 command='' choices='' i
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--) return ;;
		--buildid-dir) ((i++)) ;;
		-*) ;;
		*) command=${command:-${COMP_WORDS[i]}} ;;
		esac
	done
	local commands
	commands=$("$program" --list-cmds)
	case $command:$previous:$word in
	:*:-*) choices='--version --help --no-pager --buildid-dir' ;;
	:* | help:*) choices=$commands ;;
	record:--call-graph:* | top:--call-graph:*) choices='fp dwarf lbr' ;;
	record:-e:* | stat:-e:* | top:-e:* | *:--event:*) choices=$("$program" list --raw-dump 2>/dev/null) ;;
	*:*:-*)
		if [[ " $commands " = *" $command "* ]]; then
			choices=$("$program" "$command" -h 2>&1 | sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p')
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _liveperf liveperf
