# SPDX-License-Identifier: GPL-2.0-only
"""A stand-in for Pyroscope's /ingest and for an OTLP receiver, on loopback.

It holds a request to Pyroscope's default limits, and answers as the file "answer" says: a status,
a status and a Retry-After, "partial" or "silence". It writes its port to "port", and appends lines
with tabs to two files:

    requests    status, digest, start of the period, samples, time of arrival, Authorization
    stacks      start, labels, type, count, value, frames from the outermost as name@file:line

With --collector, it prints what the real Collector has written in the form of "stacks".
"""
import argparse
import gzip
import hashlib
import json
import os
import re
import ssl
import threading
import time
import urllib.parse
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Refusal(Exception):
    pass


def require(condition, why, status=422):
    if not condition:
        raise Refusal(status, why)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
        if data[at - 1] < 128:
            return value, at


class Message:
    def __init__(self, data):
        self.fields = defaultdict(list)
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            if key & 7 == 1:
                value, at = int.from_bytes(data[at : at + 8], "little"), at + 8
            else:
                value, at = varint(data, at)
            if key & 7 == 2:
                value, at = data[at : at + value], at + value
            self.fields[key >> 3].append(value)

    def number(self, field):
        return (self.fields[field] or [0])[0]

    def text(self, field):
        return (self.fields[field] or [b""])[0].decode()

    def all(self, field):
        return [Message(data) for data in self.fields[field]]

    def one(self, field):
        return (self.all(field) or [Message(b"")])[0]

    def packed(self, field):
        data, at, numbers = b"".join(self.fields[field]), 0, []
        while at < len(data):
            number, at = varint(data, at)
            numbers.append(number)
        return numbers


def row(start, labels, kind, count, value, frames):
    text = ",".join(f"{key}={labels[key]}" for key in sorted(labels))
    return (start, text, kind, count, value, ";".join(reversed(frames)))


def parse_name(name):
    match = re.fullmatch(r"([A-Za-z0-9_.-]+)\{([^}]*)\}", name)
    require(match, "bad name", 400)
    labels = {"service_name": match[1]}
    for pair in match[2].split(","):
        key, _, value = pair.partition("=")
        require(re.fullmatch(r"[A-Za-z_]\w*", key) and value, "bad label", 400)
        require(key not in labels and len(value.encode()) <= 2048, "bad label")
        labels[key] = value
    return labels


def read_pprof(query, body):
    require(query["format"] == ["pprof"], "bad format", 400)
    series, profile = parse_name(query["name"][0]), Message(body)
    strings = [text.decode() for text in profile.fields[6]]
    functions = {each.number(1): each for each in profile.all(5)}
    locations = {each.number(1): each for each in profile.all(4)}
    mappings = [each.number(1) for each in profile.all(3)]
    types = [strings[each.number(1)] for each in profile.all(1)]
    require(len(body) <= 2 << 20, "over the burst", 429)
    require(len(profile.fields[2]) <= 16000, "too many samples")
    require(0 not in functions and 0 not in locations, "an id of 0")
    require(mappings == list(range(1, len(mappings) + 1)), "mappings out of order")
    require(not any("-" in each for each in types) and profile.fields[11], "bad types")
    require(-600 < time.time() - profile.number(9) / 1e9 < 3600, "out of time")
    for sample in profile.all(2):
        labels = {strings[each.number(1)]: strings[each.number(2)] for each in sample.all(3)}
        labels.update(series)
        require(len(labels) + 3 <= 30, "too many labels")
        require(len(sample.packed(1)) <= 1000, "too deep")
        frames = []
        for location in sample.packed(1):
            require(locations[location].fields[4], "a frame without a name")
            for line in locations[location].all(4):
                function = functions[line.number(1)]
                name, file = strings[function.number(2)], strings[function.number(4)]
                frames.append(f"{name}@{file}:{line.number(2)}")
        yield row(profile.number(9), labels, types[1], *sample.packed(2), frames)


def otlp_row(start, labels, kind, period, value, frames):
    if kind == "samples":
        return row(start, labels, "cpu", value, value * period, frames)
    return row(start, labels, kind, 0, value, frames)


def read_otlp(body):
    request = Message(body)
    tables = request.one(2)
    require(all(tables.fields[i][:1] == [b""] for i in range(1, 8)), "no entry 0", 400)
    strings = [text.decode() for text in tables.fields[5]]
    locations, functions, attributes, stacks = (tables.all(i) for i in (2, 3, 6, 7))
    for source in request.all(1):
        resource = {each.text(1): each.one(2).text(1) for each in source.one(1).all(1)}
        for profile in source.one(2).all(2):
            for sample in profile.all(2):
                labels, frames = dict(resource), []
                for each in (attributes[index] for index in sample.packed(2)):
                    labels[strings[each.number(1)]] = each.one(2).text(1) or each.one(2).number(3)
                for location in stacks[sample.number(1)].packed(1):
                    for line in locations[location].all(3):
                        function = functions[line.number(1)]
                        name, file = strings[function.number(1)], strings[function.number(3)]
                        frames.append(f"{name}@{file}:{line.number(2)}")
                kind = strings[profile.one(1).number(1)]
                yield otlp_row(profile.number(3), labels, kind, profile.number(6), *sample.packed(4), frames)


def read_collector(path):
    for text in open(path, encoding="utf-8"):
        profile = json.loads(text)
        for sample in profile["samples"]:
            lines = [line for location in sample["stack"] for line in location["lines"]]
            frames = [f"{line['function']}@{line['file']}:{line['line']}" for line in lines]
            labels = {**profile["resource"], **sample["attributes"]}
            kind = profile["type"].split("/")[0]
            yield otlp_row(profile["time"], labels, kind, profile["period"], *sample["values"], frames)


def lines(rows):
    return "".join("\t".join(map(str, each)) + "\n" for each in rows).encode()


def append(path, rows):
    with open(path, "ab", buffering=0) as file:
        file.write(lines(rows))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()

    def log_message(self, *_):
        pass

    def decode(self, body):
        url = urllib.parse.urlsplit(self.path)
        is_otlp = url.path == "/v1development/profiles"
        require(is_otlp or url.path == "/ingest", "no such path", 404)
        if self.headers["Content-Encoding"] == "gzip" or not is_otlp:
            body = gzip.decompress(body)
        require(len(body) <= options.max_size, "too large", 413)
        if is_otlp:
            require(self.headers["Content-Type"] == "application/x-protobuf", "bad type", 415)
        return list(read_otlp(body) if is_otlp else read_pprof(urllib.parse.parse_qs(url.query), body))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        secret, rows, text = self.headers["Authorization"] or "-", [], b""
        answer = (os.path.exists("answer") and open("answer").read().split()) or ["200"]
        try:
            rows = self.decode(body)
            require(options.secret in (None, secret), f"{secret} is wrong", 401)
            require(not (options.full and options.full in self.path and not os.path.exists("room")), "too many series", 429)
        except Refusal as refusal:
            answer, text = [str(refusal.args[0])], refusal.args[1].encode()
        digest = hashlib.sha1(self.path.encode() + body).hexdigest()
        with self.lock:
            if answer[0] == "200" and options.accept is not None:
                options.accept -= 1
                answer = answer if options.accept >= 0 else ["503"]
            if answer[0] == "200":
                append("stacks", rows)
            start = rows[0][0] if rows else 0
            append("requests", [(answer[0], digest, start, sum(each[3] for each in rows), time.time(), secret)])
        if answer[0] == "silence":
            self.rfile.read()
            return
        self.send_response(200 if answer[0] == "partial" else int(answer[0]))
        if answer[0] == "partial":
            self.send_header("Content-Type", "application/x-protobuf")
            text = b"\x0a\x09\x08\x01\x12\x05stale"
        elif answer[0] != "200":
            text = text or f"no, \x1b[2J{secret} {self.path.partition('?')[2]}".encode()
        if answer[1:]:
            self.send_header("Retry-After", " ".join(answer[1:]))
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        if options.client_ca:
            context.load_verify_locations(options.client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
        server.socket = context.wrap_socket(server.socket, server_side=True)
    append("requests", [])
    append("stacks", [])
    append("port.new", [(server.server_port,)])
    os.rename("port.new", "port")
    server.serve_forever()


parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--max-size", type=int, default=4 << 20)
parser.add_argument("--accept", type=int, help="how many requests it takes before it is busy")
parser.add_argument("--full", help="a service that gets 429 until the file 'room' exists")
parser.add_argument("--secret", help="the Authorization that it wants")
parser.add_argument("--tls", help="a file with its key and its certificate")
parser.add_argument("--client-ca")
parser.add_argument("--collector", help="the file that the Collector has written")
options = parser.parse_args()
if options.collector:
    with open(1, "wb") as output:
        output.write(lines(read_collector(options.collector)))
else:
    serve()
