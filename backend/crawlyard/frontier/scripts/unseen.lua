-- Returns whether any of the URLs has never been admitted.
for _, url in ipairs(cjson.decode(ARGV[2])) do
  if redis.call('HEXISTS', seen, url) == 0 then return 1 end
end
return 0
