-- Removes waiting pages, which gives their places under the limit back. Returns their entries.
local taken = {}
for at = 2, #ARGV do
  if redis.call('ZSCORE', queue, ARGV[at]) then
    taken[#taken + 1] = redis.call('HGET', entries, ARGV[at])
    retire(ARGV[at], true)
  end
end
redis.call('DECRBY', found, #taken)
return taken
