apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ibmon.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Only one daemon can hold the state directory.
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "ibmon.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ibmon.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "ibmon.config" . | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      automountServiceAccountToken: {{ or .Values.jobs .Values.drain.enabled }}
      # A service called ibmon would otherwise set variables that start with IBMON_.
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      # It must be able to start where it alone can take the taint off.
      tolerations: {{ append .Values.tolerations (dict "key" "ibmon/unfit" "operator" "Exists") | toJson }}
      containers:
        - name: ibmon
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          args: [daemon, --listen, "0.0.0.0:9315"]
          ports:
            - name: http
              containerPort: 9315
          securityContext:
            # The umad devices belong to root, who needs no capability to open them.
            runAsUser: 0
            readOnlyRootFilesystem: true
            {{- if .Values.adapter.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
            {{- end }}
          {{- $resources := deepCopy .Values.resources }}
          {{- if not .Values.adapter.privileged }}
          {{- $resources = merge $resources (dict "limits" (dict .Values.adapter.resource 1)) }}
          {{- end }}
          resources: {{ toJson $resources }}
          # A restart does not mend a fabric that is out of reach, so only readiness asks /healthz.
          startupProbe:
            tcpSocket: {port: http}
            failureThreshold: 30
          livenessProbe:
            tcpSocket: {port: http}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/ibmon, readOnly: true}
            - {name: state, mountPath: /var/lib/ibmon}
            - {name: scratch, mountPath: /run/ibmon, subPath: sockets}
            - {name: scratch, mountPath: /run/lock, subPath: locks}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
      volumes:
        - name: config
          configMap: {name: {{ .Release.Name }}}
        - name: state
          persistentVolumeClaim: {claimName: {{ .Values.state.existingClaim | default .Release.Name }}}
        - name: scratch
          emptyDir: {}
