{{- define "berth.crd.quantity" -}}
x-kubernetes-int-or-string: true
pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
{{- end -}}

{{- define "berth.crd.resources" -}}
description: Amounts by resource name. Room is min(offered, (physical - external - unreserved) x overcommit) less what pods request.
type: object
additionalProperties:
  type: object
  required: [physical]
  properties:
    {{- range $name, $description := dict
      "physical" "What the pool has."
      "offered" "The most that pods may request. No cap if absent."
      "external" "In use by processes outside Kubernetes."
      "unreserved" "In use by pods beyond what they are charged here."
      "perSlot" "Charged for each disk slot of a pod that requests none." }}
    {{ $name }}:
      description: {{ $description }}
      {{- include "berth.crd.quantity" . | nindent 6 }}
    {{- end }}
    overcommit: {type: number, description: Scales what is scheduled. 1 if absent.}
    burst: {type: number, description: Scales a request to its disk limit. 1 if absent.}
    unit: {type: string, description: What the amounts of a declared type mean on this node.}
    assumed: {type: boolean, description: The physical amount is a default for this kind of disk.}
{{- end -}}

{{- /* A template, not a file in crds/, so that `helm upgrade` upgrades it. */ -}}
{{- if .Values.crds.install }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeberths.berth.dev
  labels:
    {{- include "berth.labels" (list . "crd") | nindent 4 }}
  {{- if .Values.crds.keep }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  {{- end }}
spec:
  group: berth.dev
  scope: Cluster
  names:
    kind: NodeBerth
    listKind: NodeBerthList
    plural: nodeberths
    singular: nodeberth
    shortNames: [nb]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: NUMA, type: integer, jsonPath: .status.summary.numaNodes}
        - {name: Disks, type: integer, jsonPath: .status.summary.disks}
        - {name: Outside-CPU, type: string, jsonPath: .status.summary.outsideCpu}
        - {name: Outside-Memory, type: string, jsonPath: .status.summary.outsideMemory}
        - {name: Problems, type: string, jsonPath: .status.summary.problems}
        - {name: Reported, type: date, jsonPath: .status.observedAt}
        - {name: Profile, type: string, jsonPath: .status.profile, priority: 1}
      schema:
        openAPIV3Schema:
          description: One node's NUMA nodes, disks and outside load, as its Berth plugin reports them.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            status:
              type: object
              properties:
                observedAt: {type: string, format: date-time, description: When the node wrote this report.}
                profile: {type: string, description: The profile that the node's labels select.}
                mode: {type: string, enum: [observe, schedule, enforce]}
                outsideLoad: {type: string, enum: [refuse, score]}
                numaRefusal: {type: string, description: Why Berth pins no pods on this node.}
                singleNumaNode: {type: boolean, description: "The kubelet pins pods, and fails one that fits no single NUMA node."}
                pluginStopping: {type: boolean, description: "The plugin is stopping or has stopped, so the node takes no pods that ask for slots. While some pod there has exclusive cores, it takes only critical pods."}
                diskLimits: {type: boolean, description: False if bandwidth and IOPS are reserved and not limited. True if absent.}
                plugin:
                  description: The plugin's pod, and the port at which it serves what pods use.
                  type: object
                  properties:
                    namespace: {type: string}
                    name: {type: string}
                    port: {type: integer}
                resources:
                  {{- include "berth.crd.resources" . | nindent 18 }}
                numaNodes:
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: integer, minimum: 0}
                      cpus: {x-kubernetes-int-or-string: true, description: "A CPU list, such as 0-15,32-47."}
                      threadsPerCore: {type: integer, description: Of the cores in berth.dev/exclusive-cores. 1 if absent.}
                      kubelet:
                        description: What the kubelet gives out here, by resource name. That is other plugins' devices, and CPUs and memory under its static managers.
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            total:
                              {{- include "berth.crd.quantity" . | nindent 30 }}
                            free:
                              {{- include "berth.crd.quantity" . | nindent 30 }}
                      distances:
                        description: To each NUMA node, in the order of this list.
                        type: array
                        items: {type: integer}
                      resources:
                        {{- include "berth.crd.resources" . | nindent 24 }}
                disks:
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string, description: Survives renaming and reboots.}
                      path: {type: string}
                      device: {type: string}
                      class: {type: string}
                      numaNodes:
                        description: The NUMA nodes that the disk is local to. Absent where unknown.
                        type: array
                        items: {type: integer}
                      storageClasses:
                        description: The volumes of these classes lie on this disk.
                        type: array
                        items: {type: string}
                      default: {type: boolean, description: This is the disk under the kubelet's folder.}
                      scratch: {type: boolean, description: Pods can get scratch folders here.}
                      healthy: {type: boolean}
                      reason: {type: string, description: Why the disk takes no new pods.}
                      resources:
                        {{- include "berth.crd.resources" . | nindent 24 }}
                      holds:
                        description: Space still taken by scratch folders that are being deleted, by pod UID. Under volume/NAME, what a bound PersistentVolume has yet to fill.
                        type: object
                        additionalProperties:
                          {{- include "berth.crd.quantity" . | nindent 26 }}
                placements:
                  description: Where pods are, by UID. Only for pods whose annotation is missing or wrong, for those with berth.dev/numa-count, and for those with grants.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      numaNodes: {type: array, items: {type: integer}}
                      disks: {type: array, items: {type: string}}
                      volumeDisks: {type: array, items: {type: string}}
                      grants:
                        description: What the kubelet has given to the pod on each NUMA node.
                        type: array
                        items:
                          type: object
                          properties:
                            numaNode: {type: integer}
                            resource: {type: string}
                            amount:
                              {{- include "berth.crd.quantity" . | nindent 30 }}
                exclusive:
                  description: The CPUs that pods have to themselves, by UID.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      cpus: {x-kubernetes-int-or-string: true, description: A CPU list.}
                      external:
                        description: How much of them processes outside Kubernetes use.
                        {{- include "berth.crd.quantity" . | nindent 24 }}
                volumes:
                  description: The id of the disk behind each local PersistentVolume.
                  type: object
                  additionalProperties: {type: string}
                unenforced:
                  description: Why a pod's pin or limit is not in force, by UID.
                  type: object
                  additionalProperties: {type: string}
                overruns:
                  description: Pods to evict for their use of scratch space.
                  type: array
                  items:
                    type: object
                    required: [uid]
                    properties:
                      uid: {type: string}
                      disk: {type: string}
                      used:
                        {{- include "berth.crd.quantity" . | nindent 24 }}
                      requested:
                        {{- include "berth.crd.quantity" . | nindent 24 }}
                      belowFloor: {type: boolean}
                      inodes: {type: integer, format: int64, description: "The inodes that the pod holds, if the disk has run out of them."}
                reclaims:
                  description: Spare pods to evict.
                  type: array
                  items:
                    type: object
                    required: [uid, reason]
                    properties:
                      uid: {type: string}
                      reason: {type: string, description: "One of memory, cpu and disk."}
                      message: {type: string}
                takenBack:
                  description: How many spare pods have been evicted since the plugin started, by reason.
                  type: object
                  additionalProperties: {type: integer, format: int64}
                shortfalls:
                  description: Broken reservations. Load has left these NUMA nodes and disks with less than their pods reserved.
                  type: array
                  items:
                    type: object
                    required: [scope, pool, resource]
                    properties:
                      scope: {type: string, enum: [numa, disk]}
                      pool: {type: string, description: The id of the NUMA node or the disk.}
                      resource: {type: string}
                      reserved:
                        {{- include "berth.crd.quantity" . | nindent 24 }}
                      available:
                        {{- include "berth.crd.quantity" . | nindent 24 }}
                      evict: {type: boolean, description: The node asks the extender to evict pods to end the shortfall.}
                      excess:
                        description: What pods use here beyond their charges, by UID. Only with evict.
                        type: object
                        additionalProperties:
                          {{- include "berth.crd.quantity" . | nindent 26 }}
                conditions:
                  description: What does not work on this node. Empty when all is well.
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                summary:
                  description: The columns of kubectl get.
                  type: object
                  properties:
                    numaNodes: {type: integer}
                    disks: {type: integer}
                    outsideCpu: {type: string}
                    outsideMemory: {type: string}
                    problems: {type: string}
{{- end }}
