apiVersion: v1
kind: Service
metadata:
  {{- include "crawlyard.metadata" (list . "scraper") | nindent 2 }}
spec:
  selector:
    {{- include "crawlyard.selector" (list . "scraper") | nindent 4 }}
  ports: [{name: http, port: 8003}]
