-- Gives each address to the first URL that names it with a session id, and returns the later URLs.
-- A claim counts only once its URL is admitted, since the worker that made it may have died.
local addresses, later = named('addresses'), {}
for _, pair in ipairs(cjson.decode(ARGV[2])) do
  local url, address = pair[1], pair[2]
  local first = redis.call('HGET', addresses, address) or address
  if first ~= url and redis.call('HEXISTS', seen, first) + redis.call('HEXISTS', seen, address) > 0 then
    later[#later + 1] = url
  else
    redis.call('HSET', addresses, address, url)
  end
end
return later
