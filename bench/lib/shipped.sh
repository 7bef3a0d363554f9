# shellcheck shell=bash disable=SC2034,SC2154 # "target" is for the benchmark, and "scratch" from it
# SPDX-License-Identifier: GPL-2.0-only
# Programs as they are shipped, at work. Each prepare_NAME sets "target" to what record is to be
# given, or fails if the program is not installed. Servers listen on loopback or a socket file.

target=() servers=()
DURATION=$(scaled 5)
PATH=$PATH:/usr/sbin

stop_servers() {
	[ ${#servers[@]} != 0 ] || return 0
	kill "${servers[@]}"
	wait "${servers[@]}" || true
	servers=()
}
trap 'stop_servers; rm -rf "$scratch"' EXIT

free_port() {
	/usr/bin/python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# serve COMMAND...: starts it in the background.
serve() {
	"$@" >>server.log 2>&1 &
	servers+=($!)
}

# await COMMAND...: tries it until it succeeds.
await() {
	local deadline=$((SECONDS + 60))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || {
			cat server.log >&2
			exit 1
		}
		sleep 0.1
	done
}

# load_web_server PORT: the last server that was started gets requests for a page to compress.
load_web_server() {
	local server=${servers[-1]} url=http://127.0.0.1:$1/page.html
	cat "$ROOT"/Documentation/perf-re*.txt >page.html
	await curl -fs --noproxy '*' "$url"
	target=(-p "$server" -- wrk -t 1 -c 8 -d "$DURATION" -H 'Accept-Encoding: gzip' "$url")
}

prepare_nginx() {
	local port
	have nginx nginx && have wrk wrk || return
	port=$(free_port)
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log access.log; gzip on;
			client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			types { text/html html; }
			server { listen 127.0.0.1:$port; root $PWD; }
		}
	EOF
	mkdir -p nginx
	serve nginx -p "$PWD/nginx" -c "$PWD/nginx.conf" -e stderr
	load_web_server "$port"
}

prepare_caddy() {
	local port
	have caddy caddy && have wrk wrk || return
	port=$(free_port)
	cat >Caddyfile <<-EOF
		{
			admin off
			auto_https off
		}
		http://127.0.0.1:$port {
			bind 127.0.0.1
			encode gzip
			file_server
		}
	EOF
	serve caddy run --config Caddyfile
	load_web_server "$port"
}

prepare_redis() {
	have redis redis-server || return
	serve redis-server --port 0 --unixsocket redis.sock --save ''
	await redis-cli -s redis.sock ping
	target=(-p "${servers[0]}" -- redis-benchmark -s redis.sock -q -P 16 -r 100000 -n "$(scaled 500000)"
		-t 'set,get,incr,lpush,rpop,sadd,hset,zadd,mset')
}

# The server refuses to be root, and its backends are children of the process that is recorded.
prepare_postgres() {
	local bin as_user=(unshare --user --map-user=1000 --map-group=1000)
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
	have postgres "$bin/postgres" || return
	"${as_user[@]}" "$bin/initdb" -U bench -A trust -N cluster >/dev/null
	serve "${as_user[@]}" "$bin/postgres" -D cluster -k "$PWD" -c listen_addresses= -c fsync=off
	await "$bin/pgbench" -h "$PWD" -U bench -i -s 5 postgres
	target=(-p "${servers[0]}" -- "$bin/pgbench" -h "$PWD" -U bench -n -c 2 -T "$DURATION" postgres)
}

prepare_rustc() {
	local rustc
	have rustc rustc || return
	rustc=$(HOME=$REAL_HOME rustc --print sysroot)/bin/rustc
	{
		echo 'use std::collections::{BTreeMap, HashMap};'
		for ((i = 0; i < $(scaled 25); i++)); do
			echo "#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)] pub struct K$i(String, [u16; $i]);"
			echo "pub fn f$i(keys: &[K$i]) -> String { let mut counts = HashMap::new();"
			echo '  for key in keys { *counts.entry(key.clone()).or_insert(0) += 1; }'
			echo '  format!("{:?}", counts.into_iter().collect::<BTreeMap<_, u32>>()) }'
		done
	} >lib.rs
	target=(-- "$rustc" -O -C codegen-units=1 --crate-type lib lib.rs)
}

prepare_numpy() {
	have numpy "$TOOLS/wheels/numpy/bin/f2py" || return
	target=(-- env "PYTHONPATH=$TOOLS/wheels/numpy" /usr/bin/python3 -c "
import numpy, time
random = numpy.random.default_rng(1)
while time.process_time() < $DURATION:
    a = random.random((700, 700))
    b = a.astype(numpy.float32)
    a @ a, b @ b, numpy.linalg.solve(a, a), numpy.linalg.qr(a), numpy.fft.fft(a)
    numpy.sort(a), numpy.exp(a).sum()")
}

prepare_musl() {
	local cmake=$TOOLS/wheels/cmake/cmake/data/bin/cmake
	have "CMake for musl" "$cmake" || return
	cat >loop.cmake <<-EOF
		foreach(i RANGE $(scaled 60000))
			string(REGEX REPLACE "([0-9])" "<\\\\1>;" parts "item \${i} of many")
			list(SORT parts)
			string(SHA256 sum "\${parts}")
			math(EXPR next "\${i} * 7 % 13")
		endforeach()
	EOF
	target=(-- "$cmake" -P loop.cmake)
}
