{{- /* The controller makes each run's pods from these, and adds that run's credentials. */}}
{{- range $component := list "worker" "queue" }}
{{- $values := get $.Values $component }}
---
apiVersion: v1
kind: PodTemplate
metadata:
  {{- include "crawlyard.metadata" (list $ $component) | nindent 2 }}
template:
  metadata:
    labels:
      {{- include "crawlyard.selector" (list $ $component) | nindent 6 }}
    annotations: {{ merge (dict) $values.podAnnotations (dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "true") | toJson }}
  spec:
    {{- include "crawlyard.podSpec" (list $ $values) | nindent 4 }}
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: {{ hasKey $values "terminationGracePeriodSeconds" | ternary $values.terminationGracePeriodSeconds 5 }}
    containers:
      - name: {{ $component }}
        {{- include "crawlyard.container" (list $ $.Values.image) | nindent 8 }}
        resources: {{ toJson $values.resources }}
        {{- if eq $component "queue" }}
        command: [valkey-server]
        ports: [{name: redis, containerPort: 6379}]
        {{- else }}
        args: [worker]
        volumeMounts: [{name: scratch, mountPath: /tmp}]
    volumes: [{name: scratch, emptyDir: {}}]
        {{- end }}
{{- end }}
