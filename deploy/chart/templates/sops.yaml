{{- if not .Values.sops.configMap -}}
# The bridge reloads its rules when these change, with no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "bridge.name" . }}-sops
  labels: {{- include "bridge.labels" . | nindent 4 }}
data: {{- toYaml .Values.sops.files | nindent 2 }}
{{- end }}
