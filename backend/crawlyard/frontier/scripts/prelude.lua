-- Runs ahead of every script. KEYS[1] is the run's id, and ARGV[1] the caller's epoch.
local function named(name) return KEYS[1] .. ':' .. name end
if redis.call('GET', named('ready')) ~= ARGV[1] then
  return redis.error_reply('NOTREADY the queue is not loaded for this epoch')
end

local queue = named('q')           -- sorted set: pages by score, which is rank and then order
local sitemaps = named('sitemaps') -- sorted set: likewise
local suspects = named('suspects') -- sorted set: in flight when a worker died
local retries = named('retries')   -- sorted set: by the time at which they are due
local open = named('open')         -- sorted set: begun, links not yet offered; by level
local seen = named('seen')         -- hash: key to score
local entries = named('entries')   -- hash: key to entry, until it is settled
local attempts = named('attempts')
local strikes = named('strikes')
local found = named('found')       -- pages admitted, for the limit
local workers = named('workers')   -- sorted set: by the time of their last sign of life
local PER_LEVEL = 2 ^ 32
local LEVELS = 2 ^ 19              -- a rank is a level, less this to go first, or plus this to go last

local function leases_of(worker) return named('leases:' .. worker) end
local function is_sitemap(key) return key:sub(1, 8) == 'sitemap:' end

-- Returns a page's level, and whether it goes first. One that goes last counts as deeper than all
-- others, so that none of them waits for it.
local function level_of(key)
  local rank = math.floor((redis.call('HGET', seen, key) or 0) / PER_LEVEL)
  if rank < 0 then return rank + LEVELS, true end
  return rank, false
end

local function now()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end

local function enqueue(key)
  local score = redis.call('HGET', seen, key)
  if not score or redis.call('HEXISTS', entries, key) == 0 then
    redis.call('ZREM', open, key)
    return
  end
  local set = is_sitemap(key) and sitemaps or queue
  if redis.call('HEXISTS', strikes, key) == 1 then set = suspects end
  redis.call('ZADD', set, score, key)
end

-- Forgets a settled entry. A skipped one is no longer seen, so that it can be offered again.
local function retire(key, skipped)
  for _, set in ipairs({ queue, sitemaps, suspects, retries, open }) do redis.call('ZREM', set, key) end
  for _, hash in ipairs({ entries, attempts, strikes }) do redis.call('HDEL', hash, key) end
  if skipped then redis.call('HDEL', seen, key) end
end
