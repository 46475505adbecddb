-- Returns a worker's URLs to the queue. If it died, those in flight become suspects.
local worker, died = ARGV[2], ARGV[3] == '1'
local keys = redis.call('SMEMBERS', leases_of(worker))
for _, key in ipairs(keys) do
  if redis.call('ZREM', open, key) == 1 and died then redis.call('HINCRBY', strikes, key, 1) end
  enqueue(key)
end
redis.call('DEL', leases_of(worker))
redis.call('ZREM', workers, worker)
return #keys
