# shellcheck shell=bash disable=SC2016
# One pod or one Node must not be able to affect the others.

expect_victim_unharmed() {
  prints '5000000 max' disk_limits_of victim
  prints 0 cpus_of victim
  prints victim kubectl exec victim -- cat /berth/disk0/owner
}

test_a_forged_mirror_pod_leaves_its_victim_alone() {
  local forged=(--namespace default pod/forged)
  pod victim numa=1 disk=1 bandwidth=5M run="$(witness)" | create
  wait_running victim
  eventually 15 expect_victim_unharmed

  # The kubelet deletes a mirror pod that has no static pod. The finalizer makes this one stay.
  defer kubectl delete "${forged[@]}" --force --grace-period=0
  defer kubectl patch "${forged[@]}" --type merge --patch '{"metadata": {"finalizers": null}}'
  pod forged nodeName=local | jq --arg uid "$(uid_of victim)" '.metadata += {finalizers: ["e2e.berth.dev/keep"],
    annotations: {"kubernetes.io/config.mirror": $uid, "kubernetes.io/config.hash": $uid}}' |
    kubectl create --namespace default -f - >/dev/null
  throughout 7 expect_victim_unharmed

  kubectl delete "${forged[@]}" --force --grace-period=0 --wait=false &>/dev/null
  kubectl patch "${forged[@]}" --type merge --patch '{"metadata": {"finalizers": null}}' >/dev/null
  throughout 4 expect_victim_unharmed
}

# deny_changes_to NODE REASON: the API server refuses every PATCH of that Node, until
# `allow_changes_to`. The reason Forbidden gives the status 403, and Invalid gives 422.
deny_changes_to() {
  defer allow_changes_to "$1"
  jq -n --arg node "$1" --arg reason "$2" '{apiVersion: "admissionregistration.k8s.io/v1", metadata: {name: $node}}
    | . + {kind: "ValidatingAdmissionPolicy", spec: {
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"],
          resources: ["nodes"], resourceNames: [$node]}]},
        validations: [{expression: "false", $reason, message: "this Node is locked"}]}},
      . + {kind: "ValidatingAdmissionPolicyBinding", spec: {policyName: $node, validationActions: ["Deny"]}}' | create
  eventually 20 expect_error 'this Node is locked' kubectl annotate node "$1" --dry-run=server e2e/probe=1
}
allow_changes_to() { kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy "$@" >/dev/null; }

# Each locked Node has a neighbour on both sides, in whichever order the extender takes them. A 422
# is also the answer to a patch that came too late, and must not be taken for one.
test_a_node_that_cannot_be_patched_stops_no_other_nodes_taint_removal() {
  local node
  for node in fake-{1..5}; do tainted_fake_node "$node"; done | create
  deny_changes_to fake-2 Forbidden
  deny_changes_to fake-4 Invalid
  for node in fake-{2,4,1,3,5}; do fake_report "$node"; done
  for node in fake-{1,3,5}; do eventually 10 prints false has_startup_taint "$node"; done
  for node in fake-{2,4}; do prints true has_startup_taint "$node"; done
  allow_changes_to fake-{2,4}
  for node in fake-{2,4}; do eventually 60 prints false has_startup_taint "$node"; done
}

test_a_node_that_cannot_be_patched_stops_no_other_nodes_wake_up() {
  local node
  for node in fake-{1,2}; do
    add_fake_node "$node" ".disks[].class = \"$node\" | .disks[].healthy = false"
    pod "for-$node" on=fake disk=1 "@disk-class=$node" | create
  done
  deny_changes_to fake-1 Forbidden
  for node in fake-{1,2}; do wait_refused "for-$node" .; done
  for node in fake-{1,2}; do fake_report "$node" ".disks[].class = \"$node\""; done
  wait_bound for-fake-2 10
}
