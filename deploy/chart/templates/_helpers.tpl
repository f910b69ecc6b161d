{{- define "bridge.name" -}}
{{ ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 58 | trimSuffix "-" }}
{{- end }}

{{- define "bridge.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "bridge.labels" -}}
{{ include "bridge.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Named one by one, so that a missing key stops the pod with its name. */}}
{{- define "bridge.requiredSecret" -}}
- name: {{ .key }}
  valueFrom:
    secretKeyRef: { name: {{ .secret | quote }}, key: {{ .key }} }
{{- end }}

{{/* What both containers share. It takes root, command, port, gatewayPort, env, secrets, mounts and resources. */}}
{{- define "bridge.container" -}}
{{- $values := .root.Values -}}
{{- $env := dict "BRIDGE_HOST" "0.0.0.0" "INTUTIC_SOPS_DIR" "/sops" -}}
{{- $mounts := concat (list (dict "name" "sops" "mountPath" "/sops" "readOnly" true) (dict "name" "tmp" "mountPath" "/tmp")) .mounts -}}
{{- $required := list -}}
{{- if $values.proxy.enabled }}{{ $_ := set $env "BRIDGE_PROXY_URL" (printf "http://%s:4000" (include "bridge.name" .root)) }}{{ end -}}
{{- if $values.caSecret -}}
  {{- $_ := set $env "NODE_EXTRA_CA_CERTS" "/ca/ca.crt" -}}
  {{- $mounts = append $mounts (dict "name" "ca" "mountPath" "/ca" "readOnly" true) -}}
{{- end -}}
{{- if eq $values.store "sqlite" -}}
  {{- $_ := set $env "BRIDGE_STORE" "/data/bridge.db" -}}
  {{- $_ := set $env "BRIDGE_CHECKPOINT_FILE" "/checkpoint/bridge.checkpoint" -}}
  {{- $mounts = append $mounts (dict "name" "checkpoint" "mountPath" "/checkpoint") -}}
{{- else -}}
  {{- $_ := set $env "BRIDGE_CHECKPOINT_FILE" "/data/bridge.checkpoint" -}}
  {{- $required = list "BRIDGE_STORE" "BRIDGE_TOKEN" -}}
{{- end -}}
{{- $mounts = append $mounts (dict "name" "data" "mountPath" "/data") -}}
{{- with $values.intutic.workspaceId -}}
  {{- $_ := set $env "INTUTIC_WORKSPACE_ID" . -}}
  {{- $required = append $required "INTUTIC_API_KEY" -}}
{{- end -}}
{{- with $values.intutic.controlPlaneUrl }}{{ $_ := set $env "INTUTIC_CONTROL_PLANE_URL" . }}{{ end -}}
- name: {{ .command }}
  image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
  imagePullPolicy: {{ $values.image.pullPolicy }}
  args: [{{ .command }}{{ if not $values.intutic.workspaceId }}, --local{{ end }}]
  ports:
    - { name: {{ .command }}, containerPort: {{ .port }} }
    {{- with .gatewayPort }}
    - { name: gateway, containerPort: {{ . }} }
    {{- end }}
  env:
    {{- range $name, $value := mergeOverwrite $env (deepCopy $values.env) .env }}
    {{- /* toJson, or a number such as 3600000 would become 3.6e+06. */}}
    - { name: {{ $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
    {{- end }}
    {{- range $required }}
    {{- include "bridge.requiredSecret" (dict "secret" $values.secretName "key" .) | nindent 4 }}
    {{- end }}
    - name: BRIDGE_SIGNING_KEY
      valueFrom:
        secretKeyRef: { name: {{ $values.secretName | quote }}, key: BRIDGE_SIGNING_KEY, optional: true }
  envFrom:
    - secretRef: { name: {{ $values.secretName | quote }}, optional: true }
    {{- range compact .secrets }}
    - secretRef: { name: {{ . | quote }} }
    {{- end }}
  startupProbe:
    httpGet: { path: /healthz, port: {{ .command }} }
    periodSeconds: 2
    failureThreshold: 150
  livenessProbe:
    httpGet: { path: /healthz, port: {{ .command }} }
    timeoutSeconds: 5
  readinessProbe:
    httpGet: { path: /readyz, port: {{ .command }} }
    periodSeconds: 5
    timeoutSeconds: 3
  {{- if eq $values.store "postgres" }}
  # Requests go on arriving for a moment after a pod is told to stop, until every node has heard of it.
  lifecycle:
    preStop: { exec: { command: [sleep, '5'] } }
  {{- end }}
  resources: {{- toYaml .resources | nindent 4 }}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }
  volumeMounts: {{- toYaml $mounts | nindent 4 }}
{{- end }}
