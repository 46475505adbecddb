-- Notes what a worker has finished, and leases it more. Returns entry, attempts, strikes for each.
local worker, wish = ARGV[2], cjson.decode(ARGV[3])
local leases, time, leased = leases_of(worker), now(), {}
redis.call('ZADD', workers, time, worker)

for _, key in ipairs(wish.finished) do
  redis.call('ZREM', open, key)
  redis.call('HDEL', strikes, key)
end
for _, key in ipairs(wish.landings) do redis.call('HSETNX', seen, key, 0) end
for _, retry in ipairs(wish.retries) do
  redis.call('SREM', leases, retry[1])
  redis.call('HINCRBY', attempts, retry[1], 1)
  redis.call('ZADD', retries, time + retry[2], retry[1])
end
for _, key in ipairs(redis.call('ZRANGE', retries, '-inf', time, 'BYSCORE', 'LIMIT', 0, 500)) do
  redis.call('ZREM', retries, key)
  enqueue(key)
end

local function take(set, key)
  redis.call('ZREM', set, key)
  redis.call('SADD', leases, key)
  redis.call('ZADD', open, (level_of(key)), key)
  leased[#leased + 1] = {
    redis.call('HGET', entries, key),
    tonumber(redis.call('HGET', attempts, key) or 0),
    tonumber(redis.call('HGET', strikes, key) or 0),
  }
end

if wish.count == 0 then return leased end

-- A suspect runs alone, so that a second death has only one cause.
local suspect = redis.call('ZRANGE', suspects, 0, 0)[1]
if suspect then
  if wish.idle then take(suspects, suspect) end
  return leased
end

-- Sitemaps can be large, so a worker reads one at a time.
local sitemap = wish.sitemap and redis.call('ZRANGE', sitemaps, 0, 0)[1]
if sitemap then take(sitemaps, sitemap) end

-- A page's depth is final once every page two levels above it has offered its links.
local deepest = math.huge
local shallowest = wish.level_by_level and redis.call('ZRANGE', open, 0, 0, 'WITHSCORES')[2]
if shallowest then deepest = shallowest + 1 end

for _, key in ipairs(redis.call('ZRANGE', queue, 0, wish.scan - 1)) do
  if #leased >= wish.count then break end
  local host = key:match('^%a+://([^/]+)')
  if (wish.hosts[host] or 0) < wish.per_host then
    local level, goes_first = 0, false
    if wish.level_by_level then level, goes_first = level_of(key) end
    if level <= deepest then
      wish.hosts[host] = (wish.hosts[host] or 0) + 1
      take(queue, key)
      deepest = math.min(deepest, level + 1)
    elseif not goes_first then -- Behind one that goes first there may be shallower pages.
      break
    end
  end
end
return leased
