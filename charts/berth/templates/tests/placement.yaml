# Passes only if the scheduler binds it, a plugin admits it, and the container finds its placement.
apiVersion: v1
kind: Pod
metadata:
  {{- include "berth.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- if .Values.scheduler.enabled }}
  schedulerName: {{ .Values.scheduler.name | quote }}
  {{- end }}
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- with print (include "berth.pullSecrets" .) (include "berth.placement" (list . .Values.tests)) }}
  {{- trim . | nindent 2 }}
  {{- end }}
  containers:
    - name: probe
      {{- include "berth.image" . | nindent 6 }}
      command: [/usr/bin/berth-probe]
      resources:
        requests: {cpu: 10m, memory: 64Mi}
        limits:
          berth.dev/numa: 1
          berth.dev/disk: 1
      {{- include "berth.restricted" . | nindent 6 }}
