apiVersion: v1
kind: Service
metadata:
  {{- include "crawlyard.metadata" (list . "search") | nindent 2 }}
spec:
  selector:
    {{- include "crawlyard.selector" (list . "search") | nindent 4 }}
  ports: [{name: http, port: 8002}]
