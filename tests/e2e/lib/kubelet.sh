# shellcheck shell=bash disable=SC2016
# Restarts of the kubelet on a busy node. A kubelet that starts admits its running pods again. It
# fails a pod whose finished container holds slots, unless the plugin has registered by then.

# start_holders: three pods whose init container held slots, wrote scratch data and has finished.
start_holders() {
  pod holder count=3 numa=1 disk=1 | jq '.spec.initContainers = [.spec.containers[0]
    | .name = "init" | .command = ["sh", "-ec", "echo $HOSTNAME >/berth/disk0/owner"]]' | create
  wait_running holder-{0,1,2}
}

# start_busy_pod Burstable|Guaranteed: it requests all but 300m of the node's CPUs, which is 1700m
# on two, and spins on all of them.
start_busy_pod() {
  local cpus request limits=()
  cpus=$(allocatable cpu)
  request=$((cpus * 1000 - 300))m
  [[ $1 == Burstable ]] || limits=("+cpu=$request" +memory=32Mi)
  pod busy cpu="$request" memory=32Mi "${limits[@]}" \
    first="for cpu in \$(seq $cpus); do while :; do :; done & done" | create
  wait_running busy
  prints "$1" query .status.qosClass pod busy
}

has_plugin_registered() {
  local count
  count=$(kubectl get --raw /api/v1/nodes/local/proxy/metrics | total ^kubelet_device_plugin_registration_total)
  ((count >= 2))
}

# restart_kubelet_beside_holders COUNT: after each restart, the holders run and have their data.
restart_kubelet_beside_holders() {
  local round name
  for ((round = 1; round <= $1; round++)); do
    lab kill kubelet
    lab start kubelet
    # The kubelet admits a new pod only after it has decided on all the pods that it found.
    pod marker nodeName=local cpu=150m | create
    wait_running marker
    eventually 60 has_plugin_registered
    expect_equal "the holders after restart $round of $1" "$(query '[.items[]
      | .status.reason // "\(.status.phase)/\(.status.containerStatuses[0].restartCount)"] | join(" ")' pods -l app=holder)" \
      'Running/0 Running/0 Running/0'
    for name in holder-{0,1,2}; do prints "$name" kubectl exec "$name" -c main -- cat /berth/disk0/owner; done
    delete_pods marker --force --grace-period=0 2>/dev/null
  done
}
