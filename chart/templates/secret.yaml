{{- if not .Values.existingSecret }}
{{- $given := .Values.secrets }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "crawlyard.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "crawlyard.metadata" (list . "platform") | nindent 2 }}
  annotations:
    # The volumes outlast the release, and cannot be opened without these.
    helm.sh/resource-policy: keep
data:
  {{- range list "CRAWLYARD_SECRET_KEY" "CRAWLYARD_METRICS_TOKEN" "CRAWLYARD_SCRAPER_TOKEN" "MONGODB_PASSWORD" "S3_SECRET_KEY" "GARAGE_SECRET" }}
  {{ . }}: {{ get $kept . | default (randBytes 32 | sha256sum | b64enc) | quote }}
  {{- end }}
  CRAWLYARD_ADMIN_PASSWORD: {{ b64enc $given.adminPassword | default $kept.CRAWLYARD_ADMIN_PASSWORD | default (randAlphaNum 24 | b64enc) | quote }}
  {{- if not .Values.mongodb.bundled }}
  CRAWLYARD_MONGO_URL: {{ required "mongodb.bundled is false, so set secrets.mongoUrl or existingSecret." $given.mongoUrl | b64enc | quote }}
  {{- else if $given.mongoUrl }}
  {{- fail "secrets.mongoUrl is set, so set mongodb.bundled to false." }}
  {{- end }}
  {{- if not .Values.s3.bundled }}
  CRAWLYARD_S3_URL: {{ required "s3.bundled is false, so set secrets.s3Url or existingSecret." $given.s3Url | b64enc | quote }}
  {{- else if $given.s3Url }}
  {{- fail "secrets.s3Url is set, so set s3.bundled to false." }}
  {{- end }}
  {{- with $given.proxies }}
  CRAWLYARD_PROXIES: {{ join "," . | b64enc | quote }}
  {{- end }}
  {{- with $given.llmKey }}
  CRAWLYARD_LLM_KEY: {{ b64enc . | quote }}
  {{- end }}
  {{- with $given.smtpUrl }}
  CRAWLYARD_SMTP_URL: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
