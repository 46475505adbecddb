-- Returns the fingerprint of the first page from an address. If there is none, this one is kept.
local first = redis.call('HGET', named('fingerprints'), ARGV[2])
redis.call('HSETNX', named('fingerprints'), ARGV[2], ARGV[3])
return first
