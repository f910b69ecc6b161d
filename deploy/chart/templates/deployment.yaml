{{- $name := include "bridge.name" . -}}
{{- $sqlite := eq .Values.store "sqlite" -}}
{{- if and $sqlite (gt (int .Values.replicas) 1) -}}
{{- fail "A SQLite store has room for one replica. Set store=postgres, or replicas=1." -}}
{{- end -}}
{{- if and .Values.sops.configMap .Values.sops.files -}}
{{- fail "sops.files would be ignored, since sops.configMap is set. Keep one of them." -}}
{{- end -}}
{{- range list "BRIDGE_STORE" "BRIDGE_SIGNING_KEY" "BRIDGE_HOST" "BRIDGE_PORT" "BRIDGE_GATEWAY_PORT" "BRIDGE_PROXY_PORT" "TRUEFORGE_BASE_URL" -}}
{{- if or (hasKey $.Values.env .) (hasKey $.Values.proxy.env .) -}}
{{- fail (printf "The chart sets %s itself, so take it out of env. See store, secretName, gateway, proxy and trueforge.url in values.yaml." .) -}}
{{- end -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "bridge.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $sqlite }}
    # A second daemon on one SQLite store is refused, so the old pod must go first.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels: {{- include "bridge.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "bridge.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service named "bridge" would otherwise set BRIDGE_PORT to a URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if not $sqlite }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "bridge.selector" . | nindent 14 }}
      {{- end }}
      containers:
        {{- $gatewayPort := ternary "8796" "" .Values.gateway.enabled }}
        {{- $env := dict "TRUEFORGE_BASE_URL" .Values.trueforge.url "BRIDGE_PORT" "8795" "BRIDGE_GATEWAY_PORT" (default "off" $gatewayPort) "BRIDGE_PROXY_PORT" "off" }}
        {{- $mounts := list }}
        {{- if .Values.trueforge.tokenSecret }}
          {{- $_ := set $env "TRUEFORGE_API_KEY_FILE" "/trueforge/token" }}
          {{- $mounts = list (dict "name" "trueforge" "mountPath" "/trueforge" "readOnly" true) }}
        {{- end }}
        {{- include "bridge.container" (dict "root" . "command" "serve" "port" 8795 "gatewayPort" $gatewayPort "env" $env "secrets" list "mounts" $mounts "resources" .Values.resources) | nindent 8 }}
        {{- with .Values.proxy }}{{ if .enabled }}
          {{- $env = merge (dict "BRIDGE_PROXY_PORT" "4000") .env }}
          {{- $mounts = list }}
          {{- if .filtersConfigMap }}
            {{- $_ := set $env "BRIDGE_FILTERS_DIR" "/filters" }}
            {{- $mounts = list (dict "name" "filters" "mountPath" "/filters" "readOnly" true) }}
          {{- end }}
          {{- include "bridge.container" (dict "root" $ "command" "proxy" "port" 4000 "env" $env "secrets" (list .secretName) "mounts" $mounts "resources" .resources) | nindent 8 }}
        {{- end }}{{ end }}
      volumes:
        - name: sops
          configMap: { name: {{ .Values.sops.configMap | default (printf "%s-sops" $name) | quote }} }
        - name: tmp
          emptyDir: {}
        - name: data
          {{- if $sqlite }}
          persistentVolumeClaim: { claimName: {{ .Values.volume.existingClaim | default $name | quote }} }
        # Apart from the journal, so that it shows when that volume is lost or restored.
        - name: checkpoint
          persistentVolumeClaim: { claimName: {{ .Values.checkpointClaim | default (printf "%s-checkpoint" $name) | quote }} }
          {{- else if .Values.checkpointClaim }}
          persistentVolumeClaim: { claimName: {{ quote .Values.checkpointClaim }} }
          {{- else }}
          # The checkpoint outlives a container here, but not its pod. The chart's checkpointClaim keeps it for good.
          emptyDir: {}
          {{- end }}
        {{- with .Values.trueforge.tokenSecret }}
        - name: trueforge
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- with .Values.caSecret }}
        - name: ca
          # An authority's Secret may hold its private key too.
          secret: { secretName: {{ quote . }}, items: [{ key: ca.crt, path: ca.crt }] }
        {{- end }}
        {{- if and .Values.proxy.enabled .Values.proxy.filtersConfigMap }}
        - name: filters
          configMap: { name: {{ quote .Values.proxy.filtersConfigMap }} }
        {{- end }}
