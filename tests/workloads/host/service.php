<?php
// SPDX-License-Identifier: GPL-2.0-only
function rows(): array
{
    return array_map(fn($i) => ['id' => $i, 'name' => md5("item $i")], range(1, 500));
}

function render(array $rows): string
{
    usort($rows, fn($a, $b) => $a['name'] <=> $b['name']);
    return preg_replace_callback('/[0-9]+/', fn($found) => dechex((int)$found[0]), json_encode($rows));
}

$end = microtime(true) + (float)$argv[1];
while (microtime(true) < $end) {
    render(unserialize(serialize(rows())));
}
