{{- if .Values.s3.bundled }}
{{- $token := include "crawlyard.fromSecret" (list . "GARAGE_ADMIN_TOKEN" "GARAGE_SECRET") }}
{{- $rpc := include "crawlyard.fromSecret" (list . "GARAGE_RPC_SECRET" "GARAGE_SECRET") }}
{{- /* Garage would wait for idle connections to end, though every write is on disk already. */}}
{{ include "crawlyard.server" (dict
  "root" .
  "server" "s3"
  "port" 3900
  "file" "garage.toml"
  "command" (list "/garage" "-c" "/etc/crawlyard/garage.toml" "server")
  "env" (list $token $rpc "- {name: RUST_LOG, value: warn}" | join "\n")
  "dataPath" "/var/lib/garage"
  "stopSeconds" 5
  "setUp" "garage"
  "setUpEnv" (list $token (include "crawlyard.s3Env" .) | join "\n")
  "clients" (list "api" "controller" "search" "worker")
) }}
{{- end }}
