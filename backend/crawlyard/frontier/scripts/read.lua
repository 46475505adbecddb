-- Reads waiting pages: ARGV[4] of them, after skipping ARGV[3] of those that score over ARGV[2].
-- Returns the queue's length, the rank of the first, the score of the last, and the URLs.
local first = redis.call('ZCOUNT', queue, '-inf', ARGV[2]) + ARGV[3]
local last = first + ARGV[4] - 1
local urls = last >= first and redis.call('ZRANGE', queue, string.format('%.0f', first), string.format('%.0f', last)) or {}
local score = #urls > 0 and redis.call('ZSCORE', queue, urls[#urls]) or ARGV[2]
-- One string is far cheaper to send and to parse than thousands.
return { redis.call('ZCARD', queue), first, score, table.concat(urls, '\n') }
