# SPDX-License-Identifier: GPL-2.0-only
def inner(n)
  sum = i = 0
  while i < n
    sum = (sum * 31 + i) % 1_000_003
    i += 1
  end
  sum
end

def middle
  inner(20_000) + 1
end

def outer(seconds)
  stop = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
  middle while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < stop
end

outer(ARGV[0].to_f)
puts 'done'
