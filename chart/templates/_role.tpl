{{/*
A long-running role: a Deployment and its disruption budget.
Takes a dict of root, role, args, port and ready (the path of its readiness probe).
With `disk`, a volume source, it gets that at /data.
Without an `environment` of its own, it holds the platform's credentials, and has a service account
that a cloud's IAM role can be bound to. With `callsKubernetes`, that account's token is mounted.
*/}}
{{- define "crawlyard.role" -}}
{{- $ := .root -}}
{{- $values := get $.Values .role -}}
{{- $name := include "crawlyard.name" $ -}}
{{- $selector := include "crawlyard.selector" (list $ .role) -}}
{{- $account := $.Values.serviceAccounts | default dict -}}
{{- $schema := "7" -}}
{{- $live := lookup "apps/v1" "Deployment" $.Release.Namespace (printf "%s-%s" $name .role) -}}
{{- $liveSchema := dig "metadata" "annotations" "crawlyard/schema" "" $live -}}
{{- if not .environment -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $own := include "crawlyard.metadata" (list $ .role) | fromYaml }}
  {{- merge $own (pick $account "annotations" "labels") | toYaml | nindent 2 }}
automountServiceAccountToken: false
---
{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "crawlyard.metadata" (list $ .role) | nindent 2 }}
  annotations:
    crawlyard/schema: {{ quote $schema }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    {{- if and .disk .disk.persistentVolumeClaim }}
    # Two pods cannot share the claim.
    type: Recreate
    {{- else if and (not .environment) $live (ne $liveSchema $schema) }}
    # This upgrade migrates the database, which waits until the old pods have ended.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      {{- /* Of what was given, not what was generated, so that only a real change restarts pods. */}}
      {{- $inputs := list (include (print $.Template.BasePath "/settings.yaml") $) $.Values.secrets }}
      {{- /* A pod gets its IAM role only when it is made. */}}
      {{- if not .environment }}{{ $inputs = append $inputs $account }}{{ end }}
      annotations: {{ merge (dict "checksum/settings" (toJson $inputs | sha256sum)) $values.podAnnotations | toJson }}
    spec:
      {{- include "crawlyard.podSpec" (list $ $values) | nindent 6 }}
      {{- if not .environment }}
      serviceAccountName: {{ $name }}-{{ .role }}
      {{- end }}
      automountServiceAccountToken: {{ not (empty .callsKubernetes) }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
      containers:
        - name: {{ .role }}
          {{- include "crawlyard.container" (list $ $.Values.image) | nindent 10 }}
          args: {{ toJson .args }}
          ports: [{name: http, containerPort: {{ .port }}}]
          resources: {{ toJson $values.resources }}
          {{- .environment | default (include "crawlyard.platformEnvironment" (list $ .role)) | nindent 10 }}
          # Allows for a long migration.
          startupProbe:
            httpGet: {path: /healthzStartup, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: {{ .ready }}, port: http}
            periodSeconds: 5
            timeoutSeconds: 8
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if .drain }}
          # Requests keep coming until every node has dropped this pod from the Service.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: files, mountPath: /etc/crawlyard}
            {{- if .disk }}
            - {name: data, mountPath: /data}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: files, configMap: {name: {{ $name }}-files}}
        {{- with .disk }}
        - {{ merge (dict "name" "data") . | toJson }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "crawlyard.metadata" (list $ .role) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
{{- end }}
