{{- $plugin := .Values.plugin -}}
{{- $podResources := printf "%s/pod-resources" $plugin.kubeletDir | clean -}}
{{- $dataFolders := include "berth.dataFolders" . | fromJsonArray -}}
{{- /* These nodes run no DaemonSet's pod, so one that tolerates their taints would wait for good. */ -}}
{{- $notFargate := dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate") -}}
{{- $notVirtual := dict "key" "type" "operator" "NotIn" "values" (list "virtual-kubelet") -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "berth.metadata" (list . "plugin") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" (list . "plugin") | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # When two plugins overlap, the kubelet disconnects the new one as the old one ends.
      maxSurge: 0
      maxUnavailable: {{ $plugin.maxUnavailable }}
  template:
    metadata:
      {{- include "berth.podMetadata" (list . "plugin" $plugin dict) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "berth.fullname" . }}-plugin
      # On SIGTERM the plugin stays for up to 25 s, until the kubelet has admitted the bound pods.
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      {{- print (include "berth.pullSecrets" .) (include "berth.placement" (list . $plugin $notFargate $notVirtual)) | trim | nindent 6 }}
      containers:
        - name: plugin
          {{- include "berth.image" . | nindent 10 }}
          command: [/usr/bin/berth-deviceplugin]
          args:
            {{- include "berth.daemonArgs" . | nindent 12 }}
            - {{ print "--kubelet-dir=" (clean $plugin.kubeletDir) | quote }}
            - {{ print "--device-plugin-dir=" (clean $plugin.devicePluginDir) | quote }}
            - --cgroup-dir=/host/cgroup
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: status, containerPort: 9472}
          startupProbe:
            httpGet: {path: /readyz, port: status}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: status}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $plugin.resources | nindent 12 }}
          securityContext:
            {{- include "berth.pluginSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/berth, readOnly: true}
            - {name: device-plugins, mountPath: {{ clean $plugin.devicePluginDir | quote }}}
            - {name: pod-resources, mountPath: {{ quote $podResources }}, readOnly: true}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: {{ include "berth.neverEnforces" . }}}
            {{- range $i, $folder := $dataFolders }}
            - {name: data-{{ $i }}, mountPath: {{ quote $folder }}, mountPropagation: {{ include "berth.propagation" (list $ $folder) }}}
            {{- end }}
      volumes:
        {{- include "berth.configVolume" . | nindent 8 }}
        - name: device-plugins
          hostPath: {path: {{ clean $plugin.devicePluginDir | quote }}, type: Directory}
        - name: pod-resources
          hostPath: {path: {{ quote $podResources }}, type: Directory}
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        {{- range $i, $folder := $dataFolders }}
        - name: data-{{ $i }}
          hostPath: {path: {{ quote $folder }}, type: DirectoryOrCreate}
        {{- end }}
