{{/* Short enough that a run's id and a suffix still fit behind it. */}}
{{- define "crawlyard.name" -}}
{{- $name := contains "crawlyard" .Release.Name | ternary .Release.Name (printf "%s-crawlyard" .Release.Name) -}}
{{- if gt (len $name) 40 }}{{ fail "The release's name is too long: use at most 30 characters." }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "crawlyard.secretName" -}}
{{- .Values.existingSecret | default (include "crawlyard.name" .) -}}
{{- end }}

{{/* Empty if not. */}}
{{- define "crawlyard.onOpenShift" -}}
{{- $choice := toString .Values.openshift -}}
{{- $found := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- if or (eq $choice "true") (and $found (ne $choice "false")) }}true{{ end -}}
{{- end }}

{{/* Those that take a list want the root context, and then a component's name. */}}
{{- define "crawlyard.selector" -}}
app.kubernetes.io/name: crawlyard
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "crawlyard.metadata" -}}
{{- $root := first . -}}
name: {{ include "crawlyard.name" $root }}{{ if ne (last .) "platform" }}-{{ last . }}{{ end }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "crawlyard.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "crawlyard.peer" -}}
- podSelector:
    matchLabels:
      {{- include "crawlyard.selector" . | nindent 6 }}
{{- end }}

{{/* The egress rules of a pod that fetches pages. */}}
{{- define "crawlyard.webEgress" -}}
# To any address, because clusters keep their resolver in many places.
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- if include "crawlyard.onOpenShift" . }}
# A policy sees the port of the resolver's pods, not that of their Service.
- ports: [{port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
  to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-dns}}}]
{{- end }}
- to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except: [10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16, 198.18.0.0/15, 240.0.0.0/4]
    - ipBlock: {cidr: "2000::/3"}
    {{- range .Values.settings.ALLOW_PRIVATE }}
    - ipBlock: {cidr: {{ quote . }}}
    {{- end }}
{{- end }}

{{/* Takes the root context, and then a component's values. */}}
{{- define "crawlyard.podSpec" -}}
enableServiceLinks: false
# The pause process is then PID 1. It reaps orphans, and signals reach the others as usual.
shareProcessNamespace: true
securityContext:
  runAsNonRoot: true
  {{- /* OpenShift gives each namespace its own ids, and refuses a pod that asks for others. */}}
  {{- if not (include "crawlyard.onOpenShift" (first .)) }}
  {{- range $field, $id := (first .).Values.podSecurityContext }}
  {{- if not (kindIs "invalid" $id) }}
  {{ $field }}: {{ int64 $id }}
  {{- end }}
  {{- end }}
  {{- end }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root context, and then an image. */}}
{{- define "crawlyard.container" -}}
image: {{ last . | quote }}
imagePullPolicy: {{ (first .).Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the root context, a variable's name, and a key of the Secret. */}}
{{- define "crawlyard.fromSecret" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ include "crawlyard.secretName" (first .) | quote }}, key: {{ last . }}}
{{- end }}

{{- define "crawlyard.mongoEnv" -}}
{{- if .Values.mongodb.bundled -}}
{{ include "crawlyard.fromSecret" (list . "MONGODB_PASSWORD" "MONGODB_PASSWORD") }}
- name: CRAWLYARD_MONGO_URL
  value: mongodb://crawlyard:$(MONGODB_PASSWORD)@{{ include "crawlyard.name" . }}-mongodb.{{ .Release.Namespace }}.svc:27017/crawlyard?authSource=admin&directConnection=true
{{- else -}}
{{ include "crawlyard.fromSecret" (list . "CRAWLYARD_MONGO_URL" "CRAWLYARD_MONGO_URL") }}
{{- end }}
{{- end }}

{{- define "crawlyard.s3Env" -}}
{{- if .Values.s3.bundled -}}
{{ include "crawlyard.fromSecret" (list . "S3_SECRET_KEY" "S3_SECRET_KEY") }}
- name: CRAWLYARD_S3_URL
  value: http://GK000000000000000000000001:$(S3_SECRET_KEY)@{{ include "crawlyard.name" . }}-s3.{{ .Release.Namespace }}.svc:3900/crawlyard?region=garage
{{- else -}}
{{ include "crawlyard.fromSecret" (list . "CRAWLYARD_S3_URL" "CRAWLYARD_S3_URL") }}
{{- end }}
{{- end }}

{{- define "crawlyard.publicUrl" -}}
{{- if .Values.settings.PUBLIC_URL -}}
{{ .Values.settings.PUBLIC_URL }}
{{- else if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- end -}}
{{- end }}

{{- define "crawlyard.replayUrl" -}}
{{- if .Values.settings.REPLAY_URL -}}
{{ .Values.settings.REPLAY_URL }}
{{- else if and .Values.ingress.enabled .Values.ingress.replayHost -}}
{{- $secure := hasPrefix "https:" (include "crawlyard.publicUrl" .) -}}
http{{ if $secure }}s{{ end }}://{{ .Values.ingress.replayHost }}
{{- end -}}
{{- end }}

{{- define "crawlyard.internalUrl" -}}
http://{{ include "crawlyard.name" . }}-api.{{ .Release.Namespace }}.svc:8000
{{- end }}
