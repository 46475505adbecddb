{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.enabled is true, so set ingress.host." .host }}
{{- if eq $host .replayHost }}
{{- fail "ingress.replayHost must differ from ingress.host: archived pages run scripts." }}
{{- end }}
{{- /* Workers' routes, probes and metrics stay inside the cluster. */}}
{{- $ui := "/ /account /admin /assets /explore /forgot-password /invite /join /login /orgs /reset-password /verify" }}
{{- $paths := dict $host (concat (list "/api" "/data" "/v1" "/v2") (splitList " " $ui)) }}
{{- with .replayHost }}{{ $_ := set $paths . (list "/data" "/replay") }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "crawlyard.metadata" (list $ "platform") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: {{ keys $paths | sortAlpha | toJson }}
  {{- end }}
  rules:
    {{- range $name, $prefixes := $paths }}
    - host: {{ quote $name }}
      http:
        paths:
          {{- range $prefixes }}
          - path: {{ . }}
            pathType: {{ eq . "/" | ternary "Exact" "Prefix" }}
            backend:
              service:
                name: {{ include "crawlyard.name" $ }}-api
                port: {name: http}
          {{- end }}
    {{- end }}
{{- end }}
{{- end }}
