{{- $image := required "Set `image`: build the Dockerfile, and push it where your nodes can pull it." .Values.image }}
{{- $channels := list (print "default=" $image) }}
{{- range $name, $image := .Values.crawlerChannels }}
{{- $channels = append $channels (printf "%s=%s" $name $image) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "crawlyard.metadata" (list . "settings") | nindent 2 }}
data:
  CRAWLYARD_INTERNAL_URL: {{ include "crawlyard.internalUrl" . | quote }}
  CRAWLYARD_SEARCH_URL: http://{{ include "crawlyard.name" . }}-search.{{ .Release.Namespace }}.svc:8002
  CRAWLYARD_SCRAPER_URL: http://{{ include "crawlyard.name" . }}-scraper.{{ .Release.Namespace }}.svc:8003
  CRAWLYARD_PUBLIC_URL: {{ include "crawlyard.publicUrl" . | quote }}
  CRAWLYARD_REPLAY_URL: {{ include "crawlyard.replayUrl" . | quote }}
  CRAWLYARD_KUBERNETES_RELEASE: {{ include "crawlyard.name" . | quote }}
  CRAWLYARD_KUBERNETES_NAMESPACE: {{ .Release.Namespace | quote }}
  CRAWLYARD_CRAWLER_CHANNELS: {{ join "," $channels | quote }}
  CRAWLYARD_START_WAIT_SECONDS: "300"
  {{- range $name, $value := omit .Values.settings "PUBLIC_URL" "REPLAY_URL" }}
  {{- if kindIs "slice" $value }}
  CRAWLYARD_{{ $name }}: {{ join "," $value | quote }}
  {{- else }}
  {{- /* toJson keeps a large number from being written with an exponent. */}}
  CRAWLYARD_{{ $name }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- end }}
  {{- if .Values.caBundle }}
  CRAWLYARD_CA_BUNDLE: /etc/crawlyard/ca.pem
  {{- end }}
  {{- if .Values.adHosts }}
  CRAWLYARD_AD_HOSTS: /etc/crawlyard/ad-hosts.txt
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "crawlyard.metadata" (list . "files") | nindent 2 }}
data:
  ca.pem: {{ toJson .Values.caBundle }}
  ad-hosts.txt: {{ join "\n" .Values.adHosts | toJson }}
