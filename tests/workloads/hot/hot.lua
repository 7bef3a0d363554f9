-- SPDX-License-Identifier: GPL-2.0-only
local function inner(n)
	local sum = 0
	for i = 1, n do sum = (sum * 31 + i) % 1000003 end
	return sum
end

local total = 0
while os.clock() < tonumber(arg[1]) do total = total + inner(200000) end
print("done")
