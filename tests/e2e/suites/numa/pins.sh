# shellcheck shell=bash disable=SC2016
# Where pods run and where their pages are, as a probe inside them sees it.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

# A Burstable pod with five containers, of which only `init` and `main` name berth.dev/numa.
crowded_pod() {
  probe_pod crowded numa=1 | jq '.spec.containers[0] as $main
    | ($main | del(.resources.limits)) as $silent
    | {command: ["berth-probe", "report"]} as $once
    | .spec.initContainers = [$silent + $once + {name: "early"}, $main + $once + {name: "init"},
                              $silent + {name: "sidecar", restartPolicy: "Always"}]
    | .spec.containers += [$silent + {name: "second"}]'
}

test_every_kind_of_pod_is_pinned_from_its_first_instruction() {
  local name
  {
    crowded_pod
    probe_pod guaranteed numa=1 cpu=500m +cpu=500m +memory=48Mi
    # It fails once, which its scratch folder remembers.
    probe_pod best-effort numa=1 disk=1 restart=Always \
      first='[ -e /berth/disk0/ran ] || { touch /berth/disk0/ran; exit 1; }; berth-probe report' |
      jq 'del(.spec.containers[0].resources.requests)'
    probe_pod wide numa=2
    probe_pod cpus-only numa=1 @numa-memory=none
    probe_pod too-large numa=1 cpu=2100m @numa-policy=preferred
  } | create
  wait_running crowded guaranteed best-effort wide cpus-only too-large

  expect_equal "the classes" "$(query '[.items[].status.qosClass] | join(" ")' pods guaranteed crowded best-effort)" \
    "Guaranteed Burstable BestEffort"
  expect_pinned guaranteed
  for name in init sidecar main second; do expect_pinned crowded -c "$name"; done
  note "an init container before the first that names numa: $(last_report crowded -c early | jq -c '{cpusAtStart}')"
  is_on "$(placement_of crowded .numaNodes)" cpusAtStart "$(kubectl exec crowded -c main -- berth-probe report)"

  eventually 60 prints 1 query '.status.containerStatuses[0].restartCount' pod best-effort
  expect_pinned best-effort

  expect_equal "the NUMA nodes of numa: 2" "$(placement_of wide .numaNodes)" '[0,1]'
  expect_equal "its variables" "$(last_report wide | jq -r '"\(.BERTH_NUMA_NODES) \(.BERTH_CPUS)"')" '0,1 0-3'
  expect_pinned wide

  expect_equal "numa-memory: none" "$(last_report cpus-only | jq -c '[.cpusAtStart, .memoryNodes]')" \
    "$(placement_of cpus-only '.numaNodes[0] | [[2 * ., 2 * . + 1], [0, 1]]')"

  # This is also the control: without a pin, the probe's pages do spread.
  wait_event RunsUnpinned too-large
  expect_equal "the unpinned pod" \
    "$(last_report too-large | jq -c '[.cpusAtStart, ([.anonymousBytes[]] | min > 0.25 * add)]')" '[[0,1,2,3],true]'
  note "pages of the Guaranteed pod: $(last_report guaranteed | jq -c .anonymousBytes)"
}

# repair_time CGROUP SCRIPT: runs the script there, and prints the longest time in milliseconds for
# which the pin or the limit was wrong. Timed on the node, since asking from outside takes a second.
repair_time() {
  on_numa 'cd "$1"
    look() { read -r cpus <cpuset.cpus; read -r mems <cpuset.mems; read -r io <io.max || true; now="$cpus $mems $io"; }
    look
    before=$now longest=0 wrong=false
    exec 3<> <(:)
    (eval "$2") &
    for ((good = ${EPOCHREALTIME/./}, last = 0; longest < 20000000; )); do
      [[ -e /proc/$! ]] || last=1
      look
      at=${EPOCHREALTIME/./}
      if $wrong || [[ $now != "$before" ]]; then longest=$((at - good > longest ? at - good : longest)); fi
      if [[ $now == "$before" ]]; then good=$at wrong=false; else wrong=true; fi
      if ((last)) && ! $wrong; then break; fi
      read -rt 0.002 -u 3 || true
    done
    wait $!
    echo $((longest / 1000))' "$@"
}

unpin='echo 0-3 >cpuset.cpus; echo 0-1 >cpuset.mems'

drift_raises_an_event() {
  repair_time "$1" "$unpin"
  matches . events_of DriftRepaired drifter
}

# stop_plugin and resume_plugin act on the emulated node alone.
stop_plugin() {
  defer resume_plugin
  kubectl -n berth-system patch daemonset berth-plugin --patch \
    '{"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "local"}}}}}' >/dev/null
  eventually 60 prints "" kubectl -n berth-system get pods --field-selector spec.nodeName=numa -o name
}
resume_plugin() {
  kubectl -n berth-system patch daemonset berth-plugin --patch \
    '{"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": null}}}}}' >/dev/null
  kubectl -n berth-system rollout status daemonset berth-plugin --timeout=240s >/dev/null
}

test_drift_is_repaired_and_a_late_pin_moves_pages() {
  local cgroup drift took
  probe_pod drifter numa=1 disk=1 bandwidth=5M restart=Always run='exec berth-probe report --hold --memory 8Mi' | create
  wait_running drifter
  cgroup=$(cgroup_of drifter)
  expect_match "its limit" "$(on_numa 'cat "$1/io.max"' "$cgroup")" wbps=5000000

  # While a pod starts the plugin repairs at once and silently. The Event marks the end of that.
  eventually 60 drift_raises_an_event "$cgroup"
  for drift in 'systemctl daemon-reload' 'systemctl set-property --runtime "${PWD##*/}" CPUWeight=2' \
    "$unpin"'; read -r disk _ <io.max; echo "$disk rbps=max wbps=max" >io.max'; do
    took=$(repair_time "$cgroup" "$drift")
    note "out of order for $took ms: ${drift%%;*}"
    ((took <= 5000)) || fail "the repair took $took ms"
  done

  # A restarted kubelet starts containers without calling a plugin that has not registered yet.
  stop_plugin
  lab kill kubelet numa
  lab start kubelet numa
  # It must have seen the container running, or it would admit the pod anew and fail it.
  eventually 90 kubectl exec drifter -- true
  on_numa 'cd "$1"; '"$unpin"'; echo 1 >"cri-containerd-$2.scope/cgroup.kill"' "$cgroup" \
    "$(query '.status.containerStatuses[0].containerID | ltrimstr("containerd://")' pod drifter)"
  eventually 90 matches '"cpusAtStart":\[0,1,2,3\]' kubectl logs --tail=1 drifter
  note "unpinned: $(last_report drifter | jq -c .anonymousBytes)"
  expect_error 'not on NUMA' is_pinned_now drifter
  resume_plugin
  eventually 30 is_pinned_now drifter
  note "pinned late: $(last_report drifter | jq -c .anonymousBytes)"
}
