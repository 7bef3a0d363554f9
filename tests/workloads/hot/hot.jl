# SPDX-License-Identifier: GPL-2.0-only
@noinline function inner(n::Int)::Int
    sum = 0
    for i in 1:n
        sum = (sum * 31 + i) % 1000003
    end
    sum
end

@noinline middle(n::Int)::Int = inner(n) + 1

cpu_time()::Float64 = ccall(:clock, Clong, ()) / 1e6

@noinline function outer(seconds::Float64)::Int
    total = 0
    stop = cpu_time() + seconds
    while cpu_time() < stop
        total += middle(200000 + total % 2)
    end
    total
end

outer(parse(Float64, ARGS[1]))
println("done")
