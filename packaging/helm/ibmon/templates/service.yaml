apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ibmon.labels" . | nindent 4 }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9315"
spec:
  selector: {{- include "ibmon.labels" . | nindent 4 }}
  # The metrics and the page say why it is not ready.
  publishNotReadyAddresses: true
  ports:
    - name: metrics
      port: 9315
      targetPort: http
