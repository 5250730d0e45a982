# shellcheck shell=bash disable=SC2016
# Pods beside the devices of another plugin, which leaves the choice of a device to chance.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

# offer_devices RESOURCE NUMA_NODE...
offer_devices() {
  cmake --build "$ROOT/build" --target berth-test-devices >/dev/null
  # The node's view of this machine's folders is cached, and may lack a program that is this new.
  lab on numa install -m 755 /dev/stdin "/run/${1#*/}" <"$ROOT/build/bin/berth-test-devices"
  lab on numa sh -c 'echo $$ >"$0.pid"; exec "$0" "$@"' "/run/${1#*/}" "$@" &>/dev/null &
  defer on_numa 'kill "$(cat "$1")"' "/run/${1#*/}.pid"
  eventually 120 prints $(($# - 1)) allocatable "$1" numa
}

# near_pod NAME [POD_ARG]...
near_pod() { pod "$1" on=numa +example.com/gpu=1 @near=example.com/gpu "${@:2}"; }

# A script for `run=`. It prints its device's NUMA node, and whether it was there from the start. It
# fails unless its CPUs and memory come to be there.
beside_its_device() {
  cat <<'SCRIPT'
numa=${TEST_DEVICES%-*} cpus=0-7 when=at-once
[ "$numa" = 0 ] || cpus=8-11
for try in $(seq 30); do
  if [ "$(grep -cE "^(Cpus_allowed_list:.$cpus|Mems_allowed_list:.$numa)\$" /proc/self/status)" = 2 ]; then
    echo "$numa $when"
    exit
  fi
  when=late
  sleep 1
done
exit 1
SCRIPT
}

free_devices() { report '[.numaNodes[].kubelet["example.com/gpu"].free | amount]' numa; }

test_twenty_pods_in_turn_run_beside_their_devices() {
  local i
  offer_devices example.com/gpu 0 1
  eventually 60 prints '[1,1]' free_devices
  record_history
  # A NUMA node has room for the memory of only one of these.
  {
    near_pod with-slot count=10 numa=1 memory=1100Mi run="$(beside_its_device)"
    near_pod without count=10 memory=1100Mi run="$(beside_its_device)"
  } | create
  eventually 900 prints 20 query '[.items[] | select(.status.phase | IN("Succeeded", "Failed"))] | length' pods
  for i in {0..9}; do
    matches '^[01] at-once$' output_of "with-slot-$i"
    output_of "without-$i"
  done >"$TEST_TMP/without"
  note "pods with no slot, by NUMA node: $(sort "$TEST_TMP/without" | uniq -c | xargs)"
  prints "" query '.items[] | select(.reason | IN("Overbooked", "RunsUnpinned")).message' events
  prints "" history_violations
  prints '[0,1]' jq -nRc '[inputs | fromjson? | .object.status.placements[]?.numaNodes[]?] | unique' "$TEST_TMP/reports.history"
}

test_a_pod_waits_unless_it_fits_beside_every_free_device() {
  offer_devices example.com/gpu 0 1
  offer_devices example.com/nic none
  pod blind on=numa +example.com/nic=1 @near=example.com/nic | create
  wait_refused blind 'did not know the NUMA node of every example.com/nic'

  # Only NUMA node 0 has five CPUs.
  near_pod large cpu=5 | create
  wait_refused large 'did not have room for 5 cpu beside every free example.com/gpu'
  matches 'NUMA node 1: 4 cpu, .*1 example.com/gpu free' berth explain large -n e2e
  delete_pods large
  near_pod hopeful cpu=5 @numa-policy=preferred first='echo "${TEST_DEVICES%-*}"' | create
  wait_running hopeful
  if [[ $(kubectl logs hopeful) == 0 ]]; then
    eventually 30 prints 0-7 cpus_of hopeful
    eventually 30 prints '[0,1]' free_devices
  else
    wait_event RunsUnpinned hopeful
    eventually 30 prints '[1,0]' free_devices
  fi
  delete_pods hopeful

  # With both devices, half of it is on each NUMA node, and there it has a core to itself.
  near_pod both +example.com/gpu=2 cpu=4 numa=1 @cpu-policy=exclusive | create
  wait_running both
  prints 6-7,10-11 cpus_of both
}
