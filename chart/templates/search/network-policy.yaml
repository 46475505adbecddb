apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "crawlyard.metadata" (list . "search") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "crawlyard.selector" (list . "search") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8002}]
      from:
        {{- include "crawlyard.peer" (list . "api") | nindent 8 }}
