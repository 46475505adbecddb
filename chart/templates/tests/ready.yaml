apiVersion: v1
kind: Pod
metadata:
  {{- include "crawlyard.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "crawlyard.podSpec" (list . .Values.api) | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: test
      {{- include "crawlyard.container" (list . .Values.image) | nindent 6 }}
      command: [python, -c, {{ .Files.Get "files/check_release.py" | toJson }}]
      env:
        - {name: API_URL, value: {{ include "crawlyard.internalUrl" . | quote }}}
        {{- include "crawlyard.fromSecret" (list . "METRICS_TOKEN" "CRAWLYARD_METRICS_TOKEN") | nindent 8 }}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 128Mi}
