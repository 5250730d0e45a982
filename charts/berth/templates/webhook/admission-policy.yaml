{{- if and (include "berth.hasWebhook" .) .Values.admissionPolicy.enabled }}
{{- $account := printf "system:serviceaccount:%s:%s-scheduler" .Release.Namespace (include "berth.fullname" .) -}}
# RBAC cannot limit a patch to one field. Whoever can edit the rules or the address of a mutating
# webhook can read and change any object in the cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.clusterMetadata" (list . "certificate-only") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations]
        operations: [UPDATE]
  matchConditions:
    - name: from-the-extender
      expression: request.userInfo.username == '{{ $account }}'
  # These go through the keys, and so also cover the fields that later versions of Kubernetes add.
  validations:
    - expression: >-
        object.?webhooks.orValue([]).map(w, w.name) == oldObject.webhooks.map(w, w.name) &&
        dyn(object.webhooks).all(w, dyn(oldObject.webhooks).exists(old,
          w.size() == old.size() &&
          w.all(key, key in old && (key == 'clientConfig' || w[key] == old[key])) &&
          [w.clientConfig, old.clientConfig].all(config, config.all(key, key == 'caBundle' ||
            key in w.clientConfig && key in old.clientConfig && w.clientConfig[key] == old.clientConfig[key]))))
      message: Berth's extender may change nothing of a webhook but its caBundle
      reason: Forbidden
    - expression: >-
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(key,
          dyn(object.metadata)[?key] == dyn(oldObject.metadata)[?key])
      message: Berth's extender may not change the metadata of the webhook's configuration
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "berth.clusterMetadata" (list . "certificate-only") | nindent 2 }}
spec:
  policyName: {{ include "berth.fullname" . }}-certificate-only
  validationActions: [Deny]
{{- end }}
