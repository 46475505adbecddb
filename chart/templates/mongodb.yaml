{{- if .Values.mongodb.bundled }}
{{ include "crawlyard.server" (dict
  "root" .
  "server" "mongodb"
  "port" 27017
  "file" "start-mongod.sh"
  "command" (list "sh" "/etc/crawlyard/start-mongod.sh" (print "--wiredTigerCacheSizeGB=" .Values.mongodb.cacheGigabytes))
  "dataPath" "/data/db"
  "stopSeconds" 60
  "setUp" "mongodb"
  "setUpEnv" (include "crawlyard.mongoEnv" .)
  "clients" (list "api" "controller" "search")
) }}
{{- end }}
