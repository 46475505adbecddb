{{- $disk := dict "emptyDir" (dict "sizeLimit" .Values.search.storage) }}
{{- if and .Values.search.persistent .Values.search.replicas }}
{{- if gt (int .Values.search.replicas) 1 }}
{{- fail "Search pods cannot share a volume: for more than one, set search.persistent to false." }}
{{- end }}
{{- $disk = dict "persistentVolumeClaim" (dict "claimName" (print (include "crawlyard.name" .) "-search")) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "crawlyard.metadata" (list . "search") | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.search.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.search.storage }}}
---
{{- end }}
{{ include "crawlyard.role" (dict
  "root" .
  "role" "search"
  "args" (list "search" "--host" "0.0.0.0" "--port" "8002" "--index-dir" "/data/search")
  "port" 8002
  "ready" "/healthz"
  "disk" $disk
) }}
