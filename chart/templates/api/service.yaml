apiVersion: v1
kind: Service
metadata:
  {{- include "crawlyard.metadata" (list . "api") | nindent 2 }}
spec:
  selector:
    {{- include "crawlyard.selector" (list . "api") | nindent 4 }}
  ports: [{name: http, port: 8000}]
