{{- with .Values.trueforge -}}
{{- if and (not .podSelector) (or .namespace .alsoAllow) -}}
{{- fail "trueforge.namespace and trueforge.alsoAllow have no effect without trueforge.podSelector." -}}
{{- end -}}
{{- if and .podSelector (not $.Values.gateway.enabled) -}}
{{- fail "trueforge.podSelector would leave clients no way to reach TrueForge. Set gateway.enabled=true." -}}
{{- end -}}
{{- if and $.Values.gateway.enabled (not .podSelector) (not .allowDirect) -}}
{{- fail "Clients could go round the gateway. Set trueforge.podSelector to the labels of TrueForge's pods, or set trueforge.allowDirect=true." -}}
{{- end -}}
{{- if .podSelector -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "bridge.name" $ }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels: {{- include "bridge.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- toYaml .podSelector | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ quote $.Release.Namespace }} }
          podSelector:
            matchLabels: {{- include "bridge.selector" $ | nindent 14 }}
        {{- with .alsoAllow }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end -}}
{{- end }}
