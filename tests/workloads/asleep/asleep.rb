# SPDX-License-Identifier: GPL-2.0-only
# asleep.rb DEPTH: says so when it is that many methods deep, and sleeps.
def step_0
  $stdout.syswrite("asleep\n")
  sleep 600
end
depth = ARGV[0].to_i
eval (1...depth).map { |i| "def step_#{i} = step_#{i - 1}\n" }.join
send "step_#{depth - 1}"
