# shellcheck shell=bash disable=SC2016
# What a container gets, through the real kubelet.

test_a_pod_is_pinned_and_gets_empty_scratch_folders() {
  local script='echo $(id -u) $BERTH_NUMA_NODES $BERTH_CPUS $BERTH_DISKS \
    $(grep Cpus_allowed_list /proc/self/status) files: $(find /berth/disk* -mindepth 1)
    mkdir /berth/disk0/private /berth/disk1/private
    echo data | tee /berth/disk0/private/file >/berth/disk1/private/file
    chmod 0 /berth/disk0/private'
  local name
  for name in first second; do
    pod $name numa=1 disk=2 run="$script" | create
    expect_equal "what the $name pod sees" "$(output_of $name)" \
      '1000 0 0 /berth/disk0,/berth/disk1 Cpus_allowed_list: 0 files:'
    expect_equal placement "$(placement_of $name '[.numaNodes, (.disks | sort)]')" \
      "$(report '[[0], ([disk("a", "b").id] | sort)]')"
    delete_pods $name
  done
  eventually 30 prints "" scratch_folders
}

test_scratch_survives_a_container_restart() {
  pod twice disk=1 restart=OnFailure \
    run='[ -e /berth/disk0/tried ] || { echo kept >/berth/disk0/tried; exit 1; }; cat /berth/disk0/tried' | create
  expect_equal "the second container's log" "$(output_of twice)" kept
}

test_forty_pods_at_once_all_run() {
  local start=$SECONDS
  pod small count=40 numa=1 disk=1 @disk-class=fast | create
  # Polling would take CPU from the kubelet.
  kubectl wait --for=jsonpath='{.status.containerStatuses[0].started}'=true --timeout=120s pod/small-39 >/dev/null
  eventually 90 prints 40 count_running small
  note "40 pods were running after $((SECONDS - start)) s"
  expect_equal "scratch folders" "$(scratch_folders | grep -c ^/mnt/disks/a/)" 40
  expect_equal "pods not where the extender proposed" "$(report '.placements // {} | length')" 0
}

test_pods_that_bypass_the_extender_are_placed_and_counted() {
  pod direct nodeName=local numa=1 disk=1 bandwidth=150M @disk-class=fast | create
  pod stock scheduler=default-scheduler numa=1 disk=1 bandwidth=150M @disk-class=slow | create
  wait_running direct stock
  eventually 15 prints true report "[.placements[\"$(uid_of direct)\", \"$(uid_of stock)\"].disks[0]] == [disk(\"a\", \"b\").id]"
  expect_equal "the pin" "$(cpus_of direct)" 0

  pod late disk=1 bandwidth=100M | create
  wait_refused late disk-bandwidth
  delete_pods stock
  wait_bound late
  expect_equal "the late pod's disk" "$(placement_of late '.disks[0]')" "$(report 'disk("b").id')"
}

test_a_wrong_annotation_is_only_a_proposal() {
  pod wrong nodeName=local numa=1 disk=1 '@placement={"numaNodes":[7],"disks":["../../etc"]}' | create
  pod garbled nodeName=local numa=1 disk=1 '@placement=[[[' | create
  wait_running wrong garbled
  local name
  for name in wrong garbled; do
    expect_equal "the pin of $name" "$(cpus_of $name)" 0
    eventually 15 prints '[0]' report ".placements[\"$(uid_of $name)\"].numaNodes"
  done
}

test_a_mount_over_a_scratch_folder_raises_an_event() {
  pod covered disk=1 |
    jq '.spec.volumes = [{name: "own", emptyDir: {}}]
      | .spec.containers[0].volumeMounts = [{name: "own", mountPath: "/berth/disk0"}]' | create
  eventually 30 matches /berth/disk0 events_of ScratchMountCollision covered
}

test_an_outside_change_to_a_pin_or_a_limit_is_repaired() {
  pod job numa=1 disk=1 bandwidth=5M | create
  wait_running job
  # Past its first seconds, in which the plugin looks at a pod anyway.
  throughout 7 prints 1 count_running job
  lift_pin_and_limit job
  eventually 15 prints '5000000 max' disk_limits_of job
  eventually 15 prints 0 cpus_of job
  wait_event DriftRepaired job
}

test_modes_decide_what_is_enforced() {
  local all_cpus
  pod job numa=1 disk=1 bandwidth=5M | create
  pod plain | create
  wait_running job plain
  all_cpus=$(cpus_of plain)
  eventually 15 prints '5000000 max' disk_limits_of job

  use_profile observe
  pod held numa=1 disk=1 bandwidth=5M | create
  wait_refused held 'observ|Insufficient'

  select_profile schedule
  wait_running held
  expect_equal "CPUs in the mode schedule" "$(cpus_of held)" "$all_cpus"
  throughout 4 prints 'max max' disk_limits_of held

  select_profile unlimited
  eventually 15 prints 0 cpus_of held
  expect_equal "the disk limits with diskLimits off" "$(disk_limits_of held)" 'max max'
  eventually 15 prints 'max max' disk_limits_of job
  expect_equal "the first pod, after every mode" "$(phase_of job)" Running
}

test_a_declared_type_is_on_the_node_while_it_is_declared() {
  use_profile network
  eventually 20 prints 10000000000 allocatable example.com/network
  pod stream +example.com/network=6G | create
  pod tiny +example.com/network=1k | create
  wait_running stream
  wait_refused tiny 'example.com/network'

  kubectl patch node local --subresource=status --patch '{"status": {"capacity": {"example.com/network": "0"}}}' >/dev/null
  eventually 20 prints 10G query '.status.capacity["example.com/network"]' node local

  delete_pods stream tiny
  select_profile base
  eventually 20 prints null query '.status.capacity["example.com/network"]' node local
}
