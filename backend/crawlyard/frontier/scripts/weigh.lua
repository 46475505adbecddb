-- Adds to the evidence against a pattern of URLs, and returns the sum.
return redis.call('HINCRBY', named('evidence'), ARGV[2], ARGV[3])
