-- Ends the leases of a segment that has been committed.
local leases, done = leases_of(ARGV[2]), cjson.decode(ARGV[3])
for _, key in ipairs(done.settled) do
  redis.call('SREM', leases, key)
  retire(key, false)
end
for _, key in ipairs(done.skipped) do
  redis.call('SREM', leases, key)
  retire(key, true)
end
for _, url in ipairs(done.resources) do redis.call('SADD', named('resources'), url) end
redis.call('DECRBY', found, done.freed)
