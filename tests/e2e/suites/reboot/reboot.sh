# shellcheck shell=bash disable=SC2016
# The emulated node loses power while it runs pods.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

live_pods() {
  query '.items[] | select(.status.containerStatuses[0].state.running.startedAt > "'"$1"'") | .metadata.name' \
    pods -l app=service
}
count_live() { live_pods "$1" | wc -l; }
scratch_owners() { on_numa 'ls -d /mnt/disks/*/berth-scratch/pod-*' | sed 's/.*pod-//' | sort; }

test_after_a_reboot_a_deployment_runs_pinned_and_limited_again() {
  local disks rebooted name
  deployment 2 service on=numa numa=1 disk=1 bandwidth=15M cpu=1200m memory=48Mi \
    run='exec berth-probe report --hold' | create
  probe_pod bare numa=1 disk=1 restart=Always | create
  eventually 120 prints 2 count_running service
  wait_running bare
  disks=$(report '[.disks[] | {id, path, numaNodes}]' numa)

  rebooted=$(date -u +%FT%TZ)
  lab reboot numa
  eventually 300 prints 2 count_live "$rebooted"
  note "running again after $(($(date +%s) - $(date -d "$rebooted" +%s))) s"
  note "$(query '[.items[] | "\(.metadata.labels.app): \(.status.reason // .status.phase)"] | join(", ")' pods)"
  for name in $(live_pods "$rebooted"); do
    expect_pinned "$name"
    expect_match "the limit of $name" "$(on_numa 'cat "$1/io.max"' "$(cgroup_of "$name")")" wbps=15000000
  done
  expect_equal "the NUMA nodes in use" \
    "$(for name in $(live_pods "$rebooted"); do placement_of "$name" '.numaNodes[]'; done | sort | xargs)" "0 1"
  expect_equal "the disks" "$(report '[.disks[] | {id, path, numaNodes}]' numa)" "$disks"

  # The manual's command removes the Failed pods that the Deployment has replaced, and no other.
  prints 2 count_pods service '.status.phase == "Failed"'
  lab exec bash -ec "$(sed -n '/^## After a reboot/,/^## /{/^kubectl get pods/,/xargs/p}' "$ROOT/docs/operations.md")"
  prints bare query '.items[].metadata.name' pods --field-selector status.phase=Failed

  # The scratch folders of pods from before the reboot go with those pods.
  delete_pods --field-selector status.phase=Failed
  eventually 90 prints "$(query '.items[].metadata.uid' pods | sort)" scratch_owners
}
