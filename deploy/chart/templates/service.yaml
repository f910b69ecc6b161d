apiVersion: v1
kind: Service
metadata:
  name: {{ include "bridge.name" . }}
  labels: {{- include "bridge.labels" . | nindent 4 }}
spec:
  selector: {{- include "bridge.selector" . | nindent 4 }}
  {{- if le (int .Values.replicas) 1 }}
  # With no other pod to turn to, the console and metrics stay in reach while this one cannot govern.
  publishNotReadyAddresses: true
  {{- end }}
  ports:
    - { name: http, port: 8795, targetPort: serve }
    {{- if .Values.gateway.enabled }}
    - { name: gateway, port: 8796, targetPort: gateway }
    {{- end }}
    {{- if .Values.proxy.enabled }}
    - { name: proxy, port: 4000, targetPort: proxy }
    {{- end }}
