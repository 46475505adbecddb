-- Admits new entries, and moves waiting ones up when they are sighted at a lower level.
-- Returns the keys that the page limit turned away.
local limit, offers = tonumber(ARGV[2]), cjson.decode(ARGV[3])
local count = tonumber(redis.call('GET', found) or 0)
local refused = {}

local function place(key, level, entry)
  local score = string.format('%.0f', level * PER_LEVEL + redis.call('INCR', named('order')))
  redis.call('HSET', seen, key, score)
  redis.call('HSET', entries, key, entry)
  enqueue(key)
end

for _, offer in ipairs(offers) do
  local key, level, entry = offer[1], offer[2], offer[3]
  local score = redis.call('HGET', seen, key)
  if score then
    if level < math.floor(score / PER_LEVEL) and redis.call('ZSCORE', queue, key) then
      place(key, level, entry)
    end
  elseif limit > 0 and count >= limit then
    refused[#refused + 1] = key
  else
    if not is_sitemap(key) then count = count + 1 end
    place(key, level, entry)
  end
end
redis.call('SET', found, count)
return refused
