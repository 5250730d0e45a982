{{- if not .Values.scheduler.enabled }}
{{- $standalone := .Values.extender.standalone -}}
# One extender on each control-plane node, on the loopback that the cluster's scheduler sees.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "berth.metadata" (list . "extender") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" (list . "extender") | nindent 6 }}
  template:
    metadata:
      {{- include "berth.podMetadata" (list . "extender" .Values.scheduler dict) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "berth.fullname" . }}-scheduler
      hostNetwork: true
      terminationGracePeriodSeconds: 15
      enableServiceLinks: false
      {{- $placement := merge (pick .Values.scheduler "priorityClassName") $standalone }}
      {{- print (include "berth.pullSecrets" .) (include "berth.placement" (list . $placement)) | trim | nindent 6 }}
      containers:
        - {{ include "berth.extenderContainer" . | indent 10 | trim }}
      volumes:
        {{- include "berth.configVolume" . | nindent 8 }}
        {{- with $standalone.tlsSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
{{- end }}
