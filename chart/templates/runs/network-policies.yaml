{{- /* These shut a run's pods in. The controller adds a policy for each run, which opens its Redis to its workers. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "crawlyard.metadata" (list . "worker") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "crawlyard.selector" (list . "worker") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "crawlyard.webEgress" . | nindent 4 }}
    - ports: [{port: 8000}]
      to:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
    {{- if .Values.s3.bundled }}
    - ports: [{port: 3900}]
      to:
        {{- include "crawlyard.peer" (list . "s3") | nindent 8 }}
    {{- end }}
    {{- range .Values.networkPolicy.workerEgress }}
    - {{ toJson . }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "crawlyard.metadata" (list . "queue") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "crawlyard.selector" (list . "queue") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 6379}]
      from:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
        {{- include "crawlyard.peer" (list . "controller") | nindent 8 }}
