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
    resources: [nodes, namespaces, pods, persistentvolumes, persistentvolumeclaims, resourcequotas]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
---
# Lets `top pods` and `explain` ask the plugins. Bind it with a RoleBinding in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "berth.metadata" (list . "viewer") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
