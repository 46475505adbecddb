{{ include "crawlyard.role" (dict
  "root" .
  "role" "scraper"
  "args" (list "scraper" "--host" "0.0.0.0" "--port" "8003")
  "port" 8003
  "ready" "/healthz"
  "drain" true
  "environment" (include "crawlyard.scraperEnvironment" .)
) }}
