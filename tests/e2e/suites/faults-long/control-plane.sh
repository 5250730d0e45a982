# shellcheck shell=bash disable=SC2016
# An API server that is silent, slow, forgetful or refusing. SIGSTOP holds a component still, so that
# each fault strikes at a known step.

# Asked beforehand, since the API server may not answer later.
leader=$(leader_pod)
leader_address=$(query .status.podIP pod -n berth-system "$leader")
scheduler=$(container_id "$leader" kube-scheduler)
extender=$(container_id "$leader" extender)

failed_binds() {
  lab exec curl --silent --fail "http://$(as_host <<<"$leader_address"):9471/metrics" | total '^berth_binds_total.*"failed"'
}
more_binds_failed_than() { (($(failed_binds) > $1)); }

# The new pods all exist before Berth's scheduler, which the caller lets go on, has seen one.
grow_burst_unseen() {
  defer signal_container CONT "$scheduler"
  signal_container STOP "$scheduler"
  grow_burst
  eventually 10 prints 12 count_pods burst true
}

pause_the_api_server() {
  defer lab thaw apiserver
  lab freeze apiserver
  # Longer than a bind waits, and than the scheduler's lease lasts.
  sleep 20
  lab thaw apiserver
}

test_the_api_server_falls_silent() { burst_across pause_the_api_server; }

test_binds_time_out_and_may_have_landed() {
  local before
  before=$(failed_binds)
  start_burst
  grow_burst_unseen
  defer lab thaw etcd
  lab freeze etcd
  signal_container CONT "$scheduler"
  eventually 30 more_binds_failed_than "$before"
  lab thaw etcd
  finish_burst
}

# The scheduler's pod can send, and hears nothing.
replies_to_leader() { on_node 'ip route $1 blackhole $2' "$1" "$leader_address"; }
has_bound_more_than() { (($(count_bound burst) > $1)); }
extender_log() { kubectl logs -n berth-system "$leader" -c extender --since-time "$TEST_START"; }

test_a_bind_lands_and_its_reply_is_lost() {
  start_burst
  # After a pause the extender would ask the API server before it binds.
  kubectl scale deployment burst --replicas 3 >/dev/null
  eventually 10 has_bound_more_than 2
  grow_burst_unseen
  defer replies_to_leader delete
  replies_to_leader add
  signal_container CONT "$scheduler"
  eventually 10 has_bound_more_than 3
  local landed
  landed=$(query '.items | map(select(.spec.nodeName).metadata.name) | join("|")' pods)
  eventually 10 matches "did not bind e2e/($landed) to local: [a-z0-9/?=: A-Z.-]*timed out" extender_log
  replies_to_leader delete
  finish_burst
}

test_pods_are_deleted_while_the_watch_is_down_and_it_expires() {
  burst_across true
  defer signal_container CONT "$extender"
  signal_container STOP "$extender"
  # This ends the watch, so that the deletion does not wait in its socket.
  lab kill apiserver
  lab start apiserver
  delete_running 3
  # A new API server has no history, so it answers a watch from before that with 410.
  lab kill apiserver
  lab start apiserver
  signal_container CONT "$extender"
  finish_burst
  expect_match "the extender's log" "$(extender_log)" 'watch /api/v1/pods: too old resource version'
}

test_the_api_server_answers_429() {
  start_burst
  defer kubectl delete flowschemas,prioritylevelconfigurations narrow
  create <"$E2E_LIB/../suites/faults-long/narrow-flow.yaml"
  kubectl wait --for=condition=Dangling=False flowschema/narrow >/dev/null
  grow_burst_unseen
  signal_container CONT "$scheduler"
  finish_burst
  local rejected
  rejected=$(kubectl get --raw /metrics | total '^apiserver_flowcontrol_rejected_requests_total.*"narrow"')
  ((rejected > 0)) || fail "the API server rejected nothing"
  note "the API server rejected $rejected requests"
}

token_of() {
  on_node 'cat /var/lib/kubelet/pods/$1/volumes/kubernetes.io~projected/*/token' \
    "$(query .metadata.uid pod -n berth-system "$1")"
}
is_revoked() {
  jq -n --arg token "$1" '{apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: {$token}}' |
    kubectl create -f - -o json | jq -e '.status.error | test("does not match")'
}

# A token ends with its service account, and a kubelet that starts asks for new ones.
rotate_tokens() {
  local accounts pod token tokens=()
  for pod in "$leader" "$(plugin_pod)"; do tokens+=("$(token_of "$pod")"); done
  accounts=$(query '.items[] | del(.metadata.uid, .metadata.resourceVersion)' \
    serviceaccounts -n berth-system -l app.kubernetes.io/instance=berth)
  lab exec kubectl replace --force -f - <<<"$accounts"
  lab kill kubelet
  lab start kubelet
  for token in "${tokens[@]}"; do eventually 30 is_revoked "$token"; done
}

lease_renewal() { query .spec.renewTime lease -n berth-system berth-scheduler; }
lease_is_renewed_after() { [[ $(lease_renewal) > $1 ]]; }

test_tokens_are_rotated() {
  local plugin renewal
  plugin=$(container_id "$(plugin_pod)" plugin)
  start_burst
  rotate_tokens
  renewal=$(lease_renewal)
  grow_burst
  finish_burst
  # Only a report that is written now can name this profile.
  use_profile schedule
  # The stock scheduler goes on with a revoked token for up to a minute, and may lose its lease.
  eventually 120 lease_is_renewed_after "$renewal"
  expect_equal "the extender's container" "$(container_id "$leader" extender)" "$extender"
  expect_equal "the plugin's container" "$(container_id "$(plugin_pod)" plugin)" "$plugin"
}

has_scratch_file() { on_node 'ls /mnt/disks/*/berth-scratch/pod-$1/data/owner' "$1"; }

test_the_api_server_is_away_during_admission() {
  local uid
  record_history
  defer lab thaw kubelet
  lab freeze kubelet
  pod admitted numa=1 disk=1 bandwidth=5M run="$(witness)" | create
  wait_bound admitted
  uid=$(uid_of admitted)
  defer lab thaw apiserver
  lab freeze apiserver
  lab thaw kubelet
  eventually 30 has_scratch_file "$uid"
  lab thaw apiserver
  wait_running admitted
  check_invariants
}

# The ReplicaSet makes a pod the moment that one is deleted, and four more wait for its room.
churn() {
  for _ in 1 2 3 4 5; do
    eventually 60 prints 8 count_running burst
    delete_running 2 --force --grace-period=0 2>/dev/null
  done
}

test_pods_are_deleted_and_created_at_the_same_moment() { burst_across churn; }
