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
    # To any address, because clusters keep their resolver in many places.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 8000}]
      to:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
    {{- if .Values.s3.bundled }}
    - ports: [{port: 3900}]
      to:
        {{- include "crawlyard.peer" (list . "s3") | nindent 8 }}
    {{- end }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16, 198.18.0.0/15, 240.0.0.0/4]
        - ipBlock: {cidr: "2000::/3"}
        {{- range .Values.settings.ALLOW_PRIVATE }}
        - ipBlock: {cidr: {{ quote . }}}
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
