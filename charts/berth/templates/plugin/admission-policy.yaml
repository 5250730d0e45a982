{{- if .Values.admissionPolicy.enabled }}
{{- $account := printf "system:serviceaccount:%s:%s-plugin" .Release.Namespace (include "berth.fullname" .) -}}
# RBAC cannot say "its own node". A pod's token names the node that the pod runs on.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.clusterMetadata" (list . "own-node") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [berth.dev]
        apiVersions: ["*"]
        resources: [nodeberths, nodeberths/status]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes/status]
        operations: [UPDATE]
  matchConditions:
    - name: from-the-plugin
      expression: request.userInfo.username == '{{ $account }}'
  validations:
    - expression: >-
        object.metadata.name in
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
      message: a Berth plugin may write only to the node that it runs on
      reason: Forbidden
    # The status subresource also accepts changes to labels, which steer workloads to a node.
    - expression: >-
        request.resource.resource != 'nodes' ||
        object.metadata.?labels.orValue({}) == oldObject.metadata.?labels.orValue({})
      message: a Berth plugin may not change its node's labels
      reason: Forbidden
    # The extender evicts the pods that a hold names. Only a new NodeBerth can come with annotations.
    - expression: >-
        request.operation != 'CREATE' || !('berth.dev/holds' in object.metadata.?annotations.orValue({}))
      message: a Berth plugin may not hold room
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "berth.clusterMetadata" (list . "own-node") | nindent 2 }}
spec:
  policyName: {{ include "berth.fullname" . }}-own-node
  validationActions: [Deny]
{{- end }}
