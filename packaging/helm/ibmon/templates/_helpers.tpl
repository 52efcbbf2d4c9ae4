{{- define "ibmon.labels" -}}
app.kubernetes.io/name: ibmon
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "ibmon.config" -}}
{{ .Values.config }}

[jobs]
{{- if .Values.jobs }}
source = "kubernetes"
{{- end }}
{{ .Values.jobsConfig }}

[drain]
clean_for = {{ quote .Values.drain.cleanFor }}
{{- if .Values.drain.enabled }}
scheduler = "kubernetes"
act = {{ .Values.drain.act }}
{{- if not (kindIs "invalid" .Values.drain.maxHosts) }}
max_hosts = {{ int .Values.drain.maxHosts }}
{{- end }}
{{- end }}
{{- end }}
