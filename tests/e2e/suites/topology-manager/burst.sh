# shellcheck shell=bash
# Beside the kubelet's own NUMA alignment.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

# burst APP POD_ARGS...: six Guaranteed pods. The node's totals hold three, its NUMA nodes one each.
burst() { probe_pod "$1" count=6 cpu=1 +cpu=1 memory=1100Mi +memory=1100Mi "${@:2}" | create; }
tally() {
  query 'def count(condition): [.items[] | select(condition)] | length;
    "\(count(.status.phase == "Running")) running, \(count(any(.status.conditions[]?; .reason == "Unschedulable"))) waiting, "
    + "\(count(.status.phase == "Failed")) dead"' pods -l "app=$1"
}

test_a_burst_dies_under_the_topology_manager_and_waits_under_berth() {
  burst berth numa=1
  eventually "$POD_TIMEOUT" prints "2 running, 4 waiting, 0 dead" tally berth
  note "Berth, default kubelet: $(tally berth)"
  sweep

  cat >"$TEST_TMP/static.yaml" <<END
cpuManagerPolicy: static
memoryManagerPolicy: Static
topologyManagerPolicy: single-numa-node
kubeReserved: {cpu: 100m}
reservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]
END
  defer eventually 90 prints null report .numaRefusal numa
  defer lab kubelet-config numa
  lab kubelet-config numa "$TEST_TMP/static.yaml"
  burst stock scheduler=default-scheduler
  eventually "$POD_TIMEOUT" prints "2 running, 0 waiting, 4 dead" tally stock
  note "default scheduler, single-numa-node: $(tally stock)"
  expect_match "their reason" "$(query '[.items[].status.reason // empty] | unique[]' pods -l app=stock)" \
    '^(TopologyAffinity|UnexpectedAdmission)Error$'
  sweep

  eventually 60 prints true report .singleNumaNode numa
  burst beside
  eventually "$POD_TIMEOUT" prints "2 running, 4 waiting, 0 dead" tally beside
  eventually 30 matches 'single-numa-node would reject' refusal_of \
    "$(query 'first(.items[] | select(.spec.nodeName == null)).metadata.name' pods -l app=beside)"
  note "Berth, single-numa-node: $(tally beside); free: $(report '[.numaNodes[].kubelet.cpu.free]' numa)"
  prints '[0,1]' report '[.numaNodes[].kubelet.cpu.free | amount]' numa
  # The next two take the room of these, as soon as the kubelet has it back.
  # shellcheck disable=SC2046
  delete_pods $(query '.items[] | select(.spec.nodeName).metadata.name' pods -l app=beside)
  eventually "$POD_TIMEOUT" prints "2 running, 2 waiting, 0 dead" tally beside
  sweep

  # Berth leaves such a node's cpusets alone, also for a pod that never met the extender.
  probe_pod aligned numa=1 cpu=1 +cpu=1 +memory=48Mi | create
  wait_running aligned
  prints 1 jq '.cpusAtStart | length' <<<"$(last_report aligned)"
  prints "" events_of RunsUnpinned aligned
  probe_pod refused numa=1 | create
  probe_pod direct numa=1 disk=1 bandwidth=5M nodeName=numa | create
  wait_refused refused 'static CPU or memory manager'
  wait_running direct
  # shellcheck disable=SC2016
  expect_match "its cpuset and disk limit" \
    "$(on_numa 'cd "$1"; echo "[$(<cpuset.cpus)$(<cpuset.mems)] $(<io.max)"' "$(cgroup_of direct)")" '^\[\] .*wbps=5000000'
}
