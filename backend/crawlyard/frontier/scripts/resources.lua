-- For each URL, whether it is already committed as a resource.
local committed = {}
for at = 2, #ARGV do committed[at - 1] = redis.call('SISMEMBER', named('resources'), ARGV[at]) end
return committed
