%% SPDX-License-Identifier: GPL-2.0-only
-module(hot).
-export([main/1]).

-spec inner(integer(), integer()) -> integer().
inner(0, Sum) -> Sum;
inner(N, Sum) -> inner(N - 1, (Sum * 31 + N) rem 1000003). % HOT

-spec middle() -> integer().
middle() -> inner(200000, 0) + 1.

-spec outer(number()) -> ok.
outer(End) ->
    middle(),
    case element(1, statistics(runtime)) < End of
        true -> outer(End);
        false -> ok
    end.

-spec main([string()]) -> no_return().
main([Seconds]) ->
    outer(element(1, statistics(runtime)) + 1000 * list_to_float(Seconds)),
    io:format("done~n"),
    halt().
