{{- define "berth.schedulerConfig" -}}
{{- $scheduler := .Values.scheduler -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
percentageOfNodesToScore: {{ $scheduler.percentageOfNodesToScore }}
{{- with include "berth.schedulerBackoff" . }}
podInitialBackoffSeconds: {{ splitList "," . | first }}
podMaxBackoffSeconds: {{ splitList "," . | last }}
{{- end }}
clientConnection:
  qps: {{ $scheduler.qps }}
  burst: {{ $scheduler.burst }}
leaderElection:
  leaderElect: true
  resourceNamespace: {{ .Release.Namespace | quote }}
  resourceName: {{ include "berth.fullname" . }}-scheduler
profiles:
  - schedulerName: {{ $scheduler.name | quote }}
    plugins:
      multiPoint:
        # Twice the stock weights, so that a pod's own wishes outweigh the extender's score and
        # NodeResourcesFit together.
        enabled:
          - {name: TaintToleration, weight: 6}
          - {name: NodeAffinity, weight: 4}
          - {name: InterPodAffinity, weight: 4}
          - {name: PodTopologySpread, weight: 4}
        # The extender balances resources, and sees more of them.
        disabled:
          - name: NodeResourcesBalancedAllocation
    pluginConfig:
      # An extender scores in ten steps. This breaks its ties, in the same direction.
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: {{ eq ((.Values.scheduling).strategy | toString) "pack" | ternary "MostAllocated" "LeastAllocated" }}
extenders:
  - urlPrefix: http://127.0.0.1:{{ .Values.extender.port }}
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    weight: {{ .Values.extender.weight }}
    nodeCacheCapable: true
    # If it were ignorable, a refused bind would fall through to the default binder.
    ignorable: false
    httpTimeout: 30s
{{- end -}}
