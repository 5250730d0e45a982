{{- if .Values.scheduler.enabled }}
{{- $scheduler := deepCopy .Values.scheduler -}}
{{- $selector := include "berth.selectorLabels" (list . "scheduler") | fromYaml -}}
{{- /* The extender removes the start-up taint, so it must be able to start on a node that has it. */ -}}
{{- $_ := set $scheduler "tolerations" (append ($scheduler.tolerations | default list) (dict "key" "berth.dev/not-ready" "operator" "Exists")) -}}
{{- if not $scheduler.affinity -}}
  {{- $apart := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" $selector) -}}
  {{- $preferred := list (dict "weight" 100 "podAffinityTerm" $apart) -}}
  {{- $_ = set $scheduler "affinity" (dict "podAntiAffinity" (dict "preferredDuringSchedulingIgnoredDuringExecution" $preferred)) -}}
{{- end -}}
{{- $annotations := dict "checksum/scheduler" (include "berth.schedulerConfig" . | sha256sum) "kubectl.kubernetes.io/default-container" "extender" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.metadata" (list . "scheduler") | nindent 2 }}
spec:
  replicas: {{ $scheduler.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  template:
    metadata:
      {{- include "berth.podMetadata" (list . "scheduler" $scheduler $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "berth.fullname" . }}-scheduler
      terminationGracePeriodSeconds: 15
      enableServiceLinks: false
      {{- print (include "berth.pullSecrets" .) (include "berth.placement" (list . $scheduler)) | trim | nindent 6 }}
      # As a sidecar, the extender has synced before the scheduler can become leader, and outlives
      # the scheduler's last bind.
      initContainers:
        - restartPolicy: Always
          {{- include "berth.extenderContainer" . | nindent 10 }}
      containers:
        - name: kube-scheduler
          {{- include "berth.imageFields" (list $scheduler.image (print "v" (include "berth.clusterVersion" .))) | nindent 10 }}
          command: [kube-scheduler]
          args:
            - --config=/etc/kube-scheduler/config.yaml
            - --logging-format={{ .Values.logging.format }}
            # Without the client CA from kube-system, its metrics take bearer tokens only.
            - --authentication-skip-lookup
            {{- range $gate, $on := $scheduler.featureGates }}
            - {{ printf "--feature-gates=%s=%t" $gate $on | quote }}
            {{- end }}
            {{- range $scheduler.extraArgs }}
            {{- if regexMatch "^--(config|secure-port)(=|$)" . }}
            {{- fail (printf "scheduler.extraArgs: %q would replace a setting that Berth depends on" .) }}
            {{- end }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 10259}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $scheduler.resources | nindent 12 }}
          {{- include "berth.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: scheduler-config, mountPath: /etc/kube-scheduler, readOnly: true}
      volumes:
        {{- include "berth.configVolume" . | nindent 8 }}
        - name: scheduler-config
          configMap:
            name: {{ include "berth.fullname" . }}-scheduler
{{- end }}
