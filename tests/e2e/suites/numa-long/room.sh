# shellcheck shell=bash disable=SC2016
# What counts against a NUMA node. Every refused pod here would fit the node's totals.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

resize() {
  kubectl patch pod "$1" --subresource=resize --patch \
    '{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "'"$2"'"}}}]}}' >/dev/null
  eventually 60 prints "$2" query '.status.containerStatuses[0].resources.requests.cpu' pod "$1"
}

test_huge_pages_and_disks_are_on_the_pods_numa_node() {
  local name node
  # Each NUMA node has 64Mi of huge pages.
  probe_pod huge count=2 numa=1 disk=1 cpu=100m +hugepages-2Mi=40Mi \
    run='exec berth-probe report --hold --huge-pages --memory 40Mi' | create
  wait_running huge-0 huge-1
  probe_pod third numa=1 +hugepages-2Mi=40Mi | create
  wait_refused third 'no NUMA node with room for 40Mi hugepages-2Mi'
  delete_pods third

  for name in huge-0 huge-1; do
    expect_pinned "$name"
    node=$(placement_of "$name" '.numaNodes[0]')
    # The lab puts disk a on NUMA node 0, and b on 1.
    on_numa 'test -d "/mnt/disks/$1/berth-scratch/pod-$2"' "$(tr 01 ab <<<"$node")" "$(uid_of "$name")" ||
      fail "$name is on NUMA node $node, and its scratch folder is not"
  done
  expect_equal "free huge pages" \
    "$(on_numa 'echo $(cat /sys/devices/system/node/node?/hugepages/hugepages-2048kB/free_hugepages)')" '12 12'
}

test_a_resize_is_counted_and_keeps_its_pin() {
  needs_kubernetes 33 "a pod cannot be resized"
  probe_pod grower count=2 numa=1 cpu=1100m | create
  wait_running grower-0 grower-1
  resize grower-0 1400m
  resize grower-1 1400m
  # Before the resize each NUMA node had 900m left.
  probe_pod late numa=1 cpu=800m | create
  wait_refused late 'no NUMA node with room for 800m cpu'
  is_on "$(placement_of grower-0 .numaNodes)" cpusAtStart "$(kubectl exec grower-0 -- berth-probe report)"
  resize grower-0 2200m
  wait_event OutgrewNumaNode grower-0
}

memory_in_use() { report ".numaNodes[$1].resources.memory.$2 | amount > 450e6" numa; }

test_memory_held_on_a_numa_node_keeps_pinned_pods_away() {
  local hold=(report --hold --memory 500Mi)
  use_profile load numa
  defer on_numa 'systemctl stop holder'
  on_numa 'systemd-run --quiet --collect --unit holder -p DefaultDependencies=no -p StandardOutput=null \
    taskset -c 0-1 "$@"' "$(program berth-probe)" "${hold[@]}"
  pod unpinned on=numa run="exec taskset -c 2-3 berth-probe ${hold[*]}" | create
  eventually 90 prints true memory_in_use 0 external
  eventually 90 prints true memory_in_use 1 unreserved
  note "$(report '[.numaNodes[].resources.memory]' numa)"

  probe_pod pinned numa=1 memory=1500Mi | create
  wait_refused pinned 'no NUMA node with room for 1500Mi memory'
  delete_pods unpinned
  wait_bound pinned 90
  expect_equal "its NUMA node" "$(placement_of pinned .numaNodes)" '[1]'
}
