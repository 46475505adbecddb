{{ include "crawlyard.role" (dict
  "root" .
  "role" "controller"
  "args" (list "controller" "--health-host" "0.0.0.0" "--health-port" "8001")
  "port" 8001
  "ready" "/healthz"
  "callsKubernetes" true
) }}
