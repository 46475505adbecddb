{{/*
A bundled server: one pod with a volume, its Service, and a policy that admits only its clients.
Takes a dict of root, server, port, command, env, dataPath, file, setUp, setUpEnv and clients.
*/}}
{{- define "crawlyard.server" -}}
{{- $ := .root -}}
{{- $values := get $.Values .server -}}
{{- $name := printf "%s-%s" (include "crawlyard.name" $) .server -}}
{{- $metadata := include "crawlyard.metadata" (list $ .server) -}}
{{- $selector := include "crawlyard.selector" (list $ .server) -}}
{{- $file := $.Files.Get (print "files/" .file) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $metadata | nindent 2 }}
data:
  {{ .file }}: {{ toJson $file }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- $metadata | nindent 2 }}
spec:
  replicas: 1
  # Otherwise a pod that never became ready is not replaced, not even by a rollback.
  podManagementPolicy: Parallel
  serviceName: {{ $name }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      annotations: {{ merge (dict "checksum/file" (sha256sum $file)) $values.podAnnotations | toJson }}
    spec:
      {{- include "crawlyard.podSpec" (list $ $values) | nindent 6 }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ .stopSeconds }}
      containers:
        - name: {{ .server }}
          {{- include "crawlyard.container" (list $ $values.image) | nindent 10 }}
          command: {{ toJson .command }}
          {{- with .env }}
          env:
            {{- . | nindent 12 }}
          {{- end }}
          ports: [{name: server, containerPort: {{ .port }}}]
          resources: {{ toJson $values.resources }}
          # Allows for recovery after an unclean stop.
          startupProbe: {tcpSocket: {port: server}, periodSeconds: 1, failureThreshold: 1800}
          readinessProbe: {tcpSocket: {port: server}}
          livenessProbe: {tcpSocket: {port: server}, failureThreshold: 6}
          volumeMounts:
            - {name: data, mountPath: {{ .dataPath }}}
            - {name: file, mountPath: /etc/crawlyard}
            - {name: tmp, mountPath: /tmp}
        # Beside the server, because a new one takes its first orders only over loopback.
        - name: set-up
          {{- include "crawlyard.container" (list $ $.Values.image) | nindent 10 }}
          command: [sh, -c, "crawlyard set-up {{ .setUp }} && exec sleep infinity"]
          env:
            {{- .setUpEnv | nindent 12 }}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 256Mi}
      volumes:
        - {name: file, configMap: {name: {{ $name }}}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $values.storage }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- $metadata | nindent 2 }}
spec:
  # There is no other pod to turn to, and a set-up container that cannot start must not hide this one.
  publishNotReadyAddresses: true
  selector:
    {{- $selector | nindent 4 }}
  ports: [{name: server, port: {{ .port }}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- $metadata | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- $selector | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .port }}}]
      from:
        {{- range .clients }}
        {{- include "crawlyard.peer" (list $ .) | nindent 8 }}
        {{- end }}
{{- end }}
