<?php
// SPDX-License-Identifier: GPL-2.0-only
// php calls.php SECONDS KIND...: each kind of call in turn, for that much CPU time.
namespace App;

function spin(int $n): int
{
    for ($i = $sum = 0; $i < $n; $i++) $sum = ($sum * 31 + $i) % 1000003;
    return $sum;
}

final class Cart
{
    public function heavy(int $n): int
    {
        return spin(3 * $n);
    }

    public static function légère(int $n): int
    {
        return spin($n);
    }

    public function __call(string $name, array $arguments): int
    {
        return spin(10000);
    }
}

// Rounds of one length would keep in step with the sampling clock on some machines.
function uneven(): int
{
    return mt_rand(5000, 15000);
}

function shares(): void
{
    $n = uneven();
    (new Cart())->heavy($n); // THREE
    Cart::légère($n); // ONE
}

function lines(): int
{
    $rest = uneven();
    $most = 3 * $rest;
    for ($i = $sum = 0; $i < $most; $i++) $sum = ($sum * 31 + $i) % 1000003; // MOST
    for ($i = 0; $i < $rest; $i++) $sum = ($sum * 31 + $i) % 1000003; // REST
    return $sum;
}

function source(): \Generator
{
    yield spin(10000);
    yield spin(10000);
}

function relay(\Generator $from): \Generator
{
    yield from $from;
}

function outlet(\Generator $from): \Generator
{
    yield from $from;
}

function generators(): void
{
    foreach (outlet(relay(source())) as $value);
}

// Two generators yield from the same one, and only the second is resumed again.
function shared(): void
{
    $relay = relay(source());
    ($idle = relay($relay))->current();
    foreach (outlet($relay) as $value);
}

function fibers(): void
{
    $fiber = new \Fiber('App\in_fiber');
    $fiber->start();
    $fiber->resume();
}

function in_fiber(): void
{
    \Fiber::suspend();
    spin(50000);
}

function closures(): void
{
    array_map(fn($n) => spin($n) + 1, [10000, 10000]); // CLOSURE
}

function internal(): void
{
    hash('sha256', str_repeat('x', 50000));
}

function magic(): void
{
    (new Cart())->missing();
}

function evaluated(): void
{
    eval('\App\spin(10000);');
}

function deep(int $depth = 1000): int
{
    return $depth ? deep($depth - 1) + 1 : spin(100000);
}

function cpu_time(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

foreach (array_slice($argv, 2) as $kind) {
    for ($end = cpu_time() + $argv[1]; cpu_time() < $end;) ("App\\$kind")();
}
echo "done\n";
