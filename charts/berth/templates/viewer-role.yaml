# What `kubectl berth` reads. Bind it to the people who use that command.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "berth.clusterMetadata" (list . "viewer") | nindent 2 }}
rules:
  - apiGroups: [berth.dev]
    resources: [nodeberths]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes, pods, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
