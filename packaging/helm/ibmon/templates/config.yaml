apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ibmon.labels" . | nindent 4 }}
data:
  ibmon.toml: |
    {{- include "ibmon.config" . | trim | nindent 4 }}
