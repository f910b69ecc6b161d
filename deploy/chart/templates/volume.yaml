{{- if eq .Values.store "sqlite" -}}
{{- $name := include "bridge.name" . -}}
{{- $sizes := dict -}}
{{- if not .Values.volume.existingClaim }}{{ $_ := set $sizes $name .Values.volume.size }}{{ end -}}
{{- if not .Values.checkpointClaim }}{{ $_ := set $sizes (printf "%s-checkpoint" $name) "1Gi" }}{{ end -}}
{{- range $claim, $size := $sizes }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $claim }}
  labels: {{- include "bridge.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $.Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ $size }} }
{{- end }}
{{- end }}
