apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "crawlyard.metadata" (list . "scraper") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "crawlyard.selector" (list . "scraper") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8003}]
      from:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
        {{- include "crawlyard.peer" (list . "controller") | nindent 8 }}
  egress:
    {{- include "crawlyard.webEgress" . | nindent 4 }}
    # It pulls large documents, with a ticket for each.
    - ports: [{port: 8000}]
      to:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
    {{- range .Values.networkPolicy.scraperEgress }}
    - {{ toJson . }}
    {{- end }}
