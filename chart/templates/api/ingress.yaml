{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.enabled is true, so set ingress.host." .host }}
{{- if eq $host .replayHost }}
{{- fail "ingress.replayHost must differ from ingress.host: archived pages run scripts." }}
{{- end }}
{{- /* Workers' routes, probes and metrics stay inside the cluster. */}}
{{- $ui := "/ /account /admin /assets /explore /forgot-password /invite /join /login /orgs /reset-password /verify" }}
{{- $paths := dict $host (concat (list "/api" "/data" "/mcp" "/v1" "/v2") (splitList " " $ui)) }}
{{- with .replayHost }}{{ $_ := set $paths . (list "/data" "/replay") }}{{ end }}
{{- /*
Uploads and downloads are streams of any size, and the api has limits of its own. A controller ignores
the others' annotations. None is for Traefik, which drops an Ingress that has one it does not know yet.
*/}}
{{- $seconds := .timeoutSeconds | default 3600 | int | toString }}
{{- $annotations := merge (dict) .annotations (dict
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" $seconds
  "nginx.ingress.kubernetes.io/proxy-send-timeout" $seconds
  "haproxy.router.openshift.io/timeout" (print $seconds "s")
) }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "crawlyard.metadata" (list $ "platform") | nindent 2 }}
  annotations: {{ toJson $annotations }}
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
{{- $class := .className | default "openshift-default" }}
{{- if and (include "crawlyard.onOpenShift" $) (hasPrefix "openshift-" $class) }}
{{- /*
OpenShift's router skips an Exact path, and a plain Prefix of / would publish the internal routes.
So every other address is rewritten to one that gives the web UI's page.
*/}}
{{- $forRouter := dict }}
{{- range $name, $value := $annotations }}
{{- if contains "openshift.io/" $name }}{{ $_ := set $forRouter $name $value }}{{ end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "crawlyard.metadata" (list $ "front-page") | nindent 2 }}
  annotations: {{ set $forRouter "haproxy.router.openshift.io/rewrite-target" "/login/" | toJson }}
spec:
  ingressClassName: {{ quote $class }}
  {{- with .tlsSecret }}
  tls: [{secretName: {{ quote . }}, hosts: [{{ quote $host }}]}]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "crawlyard.name" $ }}-api
                port: {name: http}
{{- end }}
{{- end }}
{{- end }}
