# shellcheck shell=bash disable=SC2016
# A scratch folder with so many files that measuring it is slow.

# eviction_ms POD: the time from a pod's outgrowing its space on disk b to its eviction.
eviction_ms() {
  local start
  pod "$1" disk=1 space=1Mi @disk-class=slow | create
  wait_running "$1"
  kubectl exec "$1" -- sh -c 'head -c 4194304 /dev/zero >/berth/disk0/file'
  start=$(now_ms)
  wait_evicted "$1" 300
  echo $(($(now_ms) - start))
}

test_a_million_hard_links_delay_no_eviction_on_another_disk_and_cost_little_memory() {
  local quiet loaded name before after folder
  add_spare_disk 4G -N 600000
  # A new plugin's peak memory is not that of an earlier test.
  restart_plugin
  # It keeps writing, so the plugin keeps measuring its folder.
  pod hoarder disk=1 @disk-class=spare \
    run='trap exit TERM; while :; do head -c 4096 /dev/zero >>/berth/disk0/log; sleep 1; done' | create
  wait_running hoarder
  quiet=$(eviction_ms quiet)
  before=$(plugin_status VmHWM)

  folder=/mnt/disks/spare-1/berth-scratch/pod-$(uid_of hoarder)/data
  on_node 'cd /mnt/disks/spare-1; mkdir -p staged/first
    (cd staged/first; seq 500000 | xargs touch); cp -al staged/first staged/second; mv staged "$1"' "$folder"
  for name in first second third; do
    loaded=$(eviction_ms $name)
    note "an eviction took $loaded ms beside the links, and $quiet ms without them"
    ((loaded <= quiet + 15000)) || fail "the links on one disk delayed an eviction on another"
  done
  after=$(plugin_status VmHWM)
  note "the plugin's peak memory: $before KiB without the links, $after KiB with them"
  ((after <= before + 10240)) || fail "the plugin's memory grew with the number of links"
  prints 1 count_running hoarder
}
