<?php
// SPDX-License-Identifier: GPL-2.0-only
function inner(int $n): int
{
    $sum = 0;
    for ($i = 0; $i < $n; $i++) {
        $sum = ($sum * 31 + $i) % 1000003;
    }
    return $sum;
}

function middle(): int
{
    return inner(200000) + 1;
}

function cpu_time(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

function outer(float $seconds): void
{
    for ($end = cpu_time() + $seconds; cpu_time() < $end;) {
        middle();
    }
}

// With a second argument, that many workers do the work, one after the other.
for ($worker = 0; $worker < (int)($argv[2] ?? 0); $worker++) {
    if (!pcntl_fork()) {
        outer((float)$argv[1]);
        exit(0);
    }
    pcntl_wait($status);
}
outer((float)$argv[1]);
echo "done\n";
