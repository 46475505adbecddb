-- Admits new entries, and moves waiting ones up when they are sighted at a lower rank.
-- Returns the keys that the page limit turned away.
local limit, offers = tonumber(ARGV[2]), cjson.decode(ARGV[3])
local count = tonumber(redis.call('GET', found) or 0)
local refused = {}

local function place(key, rank, entry)
  local score = string.format('%.0f', rank * PER_LEVEL + redis.call('INCR', named('order')))
  redis.call('HSET', seen, key, score)
  redis.call('HSET', entries, key, entry)
  enqueue(key)
end

for _, offer in ipairs(offers) do
  local key, rank, entry = offer[1], offer[2], offer[3]
  local score = redis.call('HGET', seen, key)
  if score then
    if rank < math.floor(score / PER_LEVEL) and redis.call('ZSCORE', queue, key) then
      place(key, rank, entry)
    end
  elseif limit > 0 and count >= limit then
    refused[#refused + 1] = key
  else
    if not is_sitemap(key) then count = count + 1 end
    place(key, rank, entry)
  end
end
redis.call('SET', found, count)
return refused
