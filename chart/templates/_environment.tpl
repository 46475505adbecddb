{{/* For a role that holds the platform's credentials. Takes the root context, and then its name. */}}
{{- define "crawlyard.platformEnvironment" -}}
{{- $ := first . -}}
envFrom:
  - configMapRef: {name: {{ include "crawlyard.name" $ }}-settings}
  - secretRef: {name: {{ include "crawlyard.secretName" $ | quote }}}
env:
  {{- /* Named again, so that a Secret without them stops the pod and says which. */}}
  {{- range list "CRAWLYARD_SECRET_KEY" "CRAWLYARD_ADMIN_PASSWORD" }}
  {{- include "crawlyard.fromSecret" (list $ . .) | nindent 2 }}
  {{- end }}
  {{- include "crawlyard.mongoEnv" $ | nindent 2 }}
  {{- include "crawlyard.s3Env" $ | nindent 2 }}
  # An empty value hides a key of the Secret that this role has no use for.
  - {name: CRAWLYARD_LLM_KEY, value: ""}
  {{- if eq (last .) "search" }}
  - {name: CRAWLYARD_SCRAPER_TOKEN, value: ""}
  {{- end }}
{{- end }}

{{/* The scraper opens strangers' pages, so it gets only these two keys of the Secret. */}}
{{- define "crawlyard.scraperEnvironment" -}}
envFrom:
  - configMapRef: {name: {{ include "crawlyard.name" . }}-settings}
env:
  {{- include "crawlyard.fromSecret" (list . "CRAWLYARD_SCRAPER_TOKEN" "CRAWLYARD_SCRAPER_TOKEN") | nindent 2 }}
  - name: CRAWLYARD_LLM_KEY
    valueFrom:
      secretKeyRef: {name: {{ include "crawlyard.secretName" . | quote }}, key: CRAWLYARD_LLM_KEY, optional: true}
{{- end }}
