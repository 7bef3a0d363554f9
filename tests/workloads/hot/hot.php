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

function outer(float $seconds): void
{
    for ($end = microtime(true) + $seconds; microtime(true) < $end;) {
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
