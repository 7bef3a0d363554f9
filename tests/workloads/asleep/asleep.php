<?php
// SPDX-License-Identifier: GPL-2.0-only
// asleep.php DEPTH: says so when it is that many methods deep, and sleeps.
$methods = 'function step_0() { echo "asleep\n"; sleep(600); }';
for ($i = 1; $i < $argv[1]; $i++) $methods .= "function step_$i() { \$this->step_" . ($i - 1) . '(); }';
$file = tempnam('.', 'stairs');
file_put_contents($file, "<?php class Stairs { $methods }");
require $file;
unlink($file);
(new Stairs())->{'step_' . ($argv[1] - 1)}();
