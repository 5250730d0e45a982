# shellcheck shell=bash
# Checks six invariants across a fault:
#   1. no bind exceeds the room at that moment;
#   2. no running pod loses its pin, its limit or its scratch data;
#   3. no pod stays waiting while it fits;
#   4. no pod stays waiting while evicting lower priorities would let it run;
#   5. no victim dies in vain;
#   6. no other pod may run on an exclusive pod's cores. This one needs `record_cpusets` too.
# Call `record_history`, run pods that `witness` describes, then `check_invariants`.

# A script for `run=`. It ends, which the history shows, if the pod's pin or data is ever wrong.
witness() {
  cat <<'SCRIPT'
trap exit TERM
[ -z "$(ls -A /berth/disk0)" ]
echo "$HOSTNAME" >/berth/disk0/owner
while :; do
  read -r owner </berth/disk0/owner
  [ "$owner" = "$HOSTNAME" ]
  while read -r key value; do
    [ "$key" != Cpus_allowed_list: ] || [ "$value" = "$BERTH_CPUS" ]
  done </proc/self/status
  sleep 1 & wait
done
SCRIPT
}

record_history() {
  record_watch /api/v1/namespaces/e2e/pods "$TEST_TMP/pods.history" &
  record_watch /apis/berth.dev/v1alpha1/nodeberths "$TEST_TMP/reports.history" &
  eventually 10 grep -q '"ADDED"' "$TEST_TMP/reports.history"
}

# Resumes from the last event, or starts over where a restarted API server has forgotten it. Ends
# within seconds of the test, whose folder goes with it. Version 0 starts from the server's cache:
# with no version, an older etcd leaves the watch of a quiet resource without its first events.
record_watch() {
  local from=0
  while [[ -d $TEST_TMP ]]; do
    kubectl get --raw "$1?watch=true&timeoutSeconds=5&resourceVersion=${from:-0}" >>"$2" || sleep 0.3
    from=$(tail -n 1 "$2" | jq -r '.object.metadata.resourceVersion // 0') || from=0
  done &>/dev/null
}

# record_cpusets NODE: samples where the processes of every pod there may run, until the test ends.
record_cpusets() {
  defer lab on "$1" rm -f /run/sampling-cpusets
  lab on "$1" "$E2E_LIB/sample-cpusets" /run/sampling-cpusets >"$TEST_TMP/cpusets" &
  eventually 60 grep -q processes "$TEST_TMP/cpusets"
}

cpuset_violations() {
  [[ -e $TEST_TMP/cpusets ]] || return 0
  jq -nrR -L "$E2E_LIB" 'include "cpusets"; [inputs | fromjson?] | violations' "$TEST_TMP"/{pods.history,cpusets}
}

history_violations() {
  jq -nrR -L "$E2E_LIB" 'include "invariants"; [inputs | fromjson?] | violations' "$TEST_TMP"/*.history
}

limit_violations() {
  local expected
  expected=$(query '.items[] | select(.status.phase == "Running" and .metadata.deletionTimestamp == null)
    | "\(.metadata.uid) \(.spec.containers[0].resources.limits["berth.dev/disk-bandwidth"] | amount) max"' pods)
  # shellcheck disable=SC2046
  diff <(echo "$expected") <(disk_limits $(cut -d' ' -f1 <<<"$expected"))
}

# Waiting pods get time to be bound. The other violations stay in the history.
check_invariants() {
  eventually 30 prints "" history_violations
  eventually 10 limit_violations
  prints "" cpuset_violations
}

# burst_across CMD...: two pods run, ten more arrive, and the fault strikes among them. The two
# disks have room for eight, once a pod of lower priority has been preempted on each. By node totals
# there would be room for more.
burst_across() {
  start_burst
  grow_burst
  "$@"
  finish_burst
}

start_burst() {
  record_history
  priority_class filler -10 | create
  pod filler count=2 numa=1 disk=1 bandwidth=110M priority=filler run="$(witness)" | create
  eventually 60 prints 2 count_bound filler
  deployment 2 burst numa=1 disk=1 bandwidth=45M run="$(witness)" | create
  eventually 60 prints 2 count_running burst
  wait_running filler-0 filler-1
}

grow_burst() { kubectl scale deployment burst --replicas 12 >/dev/null; }

finish_burst() {
  eventually 120 prints 8 count_running burst
  check_invariants
  local rejected
  rejected=$(count_pods burst '.status.phase == "Failed"')
  ((rejected == 0)) || note "the kubelet rejected $rejected new pods, which were replaced"
}

# delete_running COUNT [KUBECTL_ARG]...
delete_running() {
  # shellcheck disable=SC2046
  delete_pods $(query "[.items[] | select(.status.phase == \"Running\").metadata.name][:$1][]" pods -l app=burst) "${@:2}"
}
