-- Returns how many entries are unsettled, then each worker with the seconds since it was heard.
local result, time = { redis.call('HLEN', entries) }, now()
local heard = redis.call('ZRANGE', workers, 0, -1, 'WITHSCORES')
for at = 1, #heard, 2 do
  result[#result + 1] = { heard[at], math.floor(time - heard[at + 1]) }
end
return result
