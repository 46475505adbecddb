{{ include "crawlyard.role" (dict
  "root" .
  "role" "api"
  "args" (list "api" "--host" "0.0.0.0")
  "port" 8000
  "ready" "/readyz"
  "drain" true
) }}
