# shellcheck shell=bash disable=SC2016
# Changes on a node while pods hold its resources.

test_a_shrunk_configuration_and_a_kubelet_restart_stop_no_pod() {
  pod holder count=4 numa=1 disk=1 bandwidth=90M run="$(witness)" | create
  eventually 60 prints 4 count_running holder
  # One slot and 10 MB/s on disk a, and no disk b.
  use_profile shrunk
  lab kill kubelet
  lab start kubelet
  throughout 25 prints 4 count_running holder
  eventually 10 limit_violations
  pod late disk=1 | create
  wait_refused late .
  delete_pods -l app=holder
  wait_running late
  eventually 30 prints "/mnt/disks/a/berth-scratch/pod-$(uid_of late)" scratch_folders
}

test_a_force_deleted_pod_does_not_write_into_its_successors_folder() {
  use_profile shrunk
  eventually 20 prints 1 allocatable berth.dev/disk
  pod writer disk=1 run='while :; do touch /berth/disk0/$((i += 1)); sleep 0.05; done' |
    jq '.spec.terminationGracePeriodSeconds = 20' | create
  wait_running writer
  pod successor disk=1 run='sleep 5; ls -A /berth/disk0' | create
  delete_pods writer --force --grace-period=0
  prints "" output_of successor
  delete_pods successor
  eventually 60 prints "" scratch_folders
}

test_a_pod_is_deleted_and_made_again_under_its_name() {
  local round
  for round in 1 2 3 4 5; do
    pod same numa=1 disk=1 first="[ -z \"\$(ls -A /berth/disk0)\" ]; echo $round >/berth/disk0/round" | create
    wait_running same
    eventually 10 prints $round kubectl exec same -- cat /berth/disk0/round
    delete_pods same --force --grace-period=0
  done
  eventually 60 prints "" scratch_folders
}

test_clean_up_follows_no_link() {
  defer on_node 'rm -r /mnt/disks/a/precious'
  on_node 'mkdir /mnt/disks/a/precious; echo kept >/mnt/disks/a/precious/file'
  pod linker disk=1 @disk-class=fast run='cd /berth/disk0; ln -s /mnt/disks/a/precious absolute; ln -s ../../../precious relative' | create
  output_of linker
  delete_pods linker
  eventually 30 prints "" scratch_folders
  expect_equal "the linked file" "$(on_node 'cat /mnt/disks/a/precious/file')" kept
}

test_a_frozen_disk_holds_up_no_other() {
  pod stuck disk=1 @disk-class=fast | create
  pod other disk=1 @disk-class=slow | create
  wait_running stuck other
  local folder
  folder=/mnt/disks/a/berth-scratch/pod-$(uid_of stuck)
  defer on_node 'fsfreeze --unfreeze /mnt/disks/a 2>/dev/null'
  on_node 'fsfreeze --freeze /mnt/disks/a'
  delete_pods stuck
  eventually 60 matches hangs report 'disk("a").reason'
  delete_pods other
  eventually 30 prints "$folder" scratch_folders
  on_node 'fsfreeze --unfreeze /mnt/disks/a'
  eventually 30 prints "" scratch_folders
  eventually 30 prints true report 'disk("a").healthy'
}

test_a_deleted_report_and_a_deleted_node_come_back() {
  kubectl delete nodeberth local >/dev/null
  eventually 150 prints base report .profile
  lab kill kubelet
  kubectl delete node local >/dev/null
  lab start kubelet
  eventually 60 kubectl get node local
  pod after numa=1 disk=1 bandwidth=10M | create
  POD_TIMEOUT=180 wait_running after
  expect_equal "the report's owner" "$(query '.metadata.ownerReferences[0].uid' nodeberth local)" "$(query .metadata.uid node local)"
}

test_a_stale_report_refuses_only_pods_that_need_it() {
  defer install_chart
  install_chart --set reports.heartbeat=4s,reports.staleAfter=10s
  add_fake_node fake-1
  # A clock that is years ahead must not keep the report fresh.
  add_fake_node fake-2 '.observedAt = "2099-01-01T00:00:00Z"'
  sleep 11
  pod pinned on=fake numa=1 | create
  pod plain on=fake | create
  wait_refused pinned '2 [^,]*(stale|report)'
  wait_bound plain
  priority_class database 1000000 | create
  pod database on=fake numa=1 priority=database | create
  wait_bound database
  fake_report fake-1
  wait_bound pinned 10
}

# From the second death on, the kubelet waits at least 10 s before it starts the plugin again.
is_shown_dead() {
  kill_container "$(plugin_pod)" plugin || true
  matches 'plugin is down.*slots[^|]*closed' berth top local
}

test_top_and_explain_see_that_a_plugin_has_died() {
  pod database disk=1 bandwidth=5M | create
  wait_running database
  eventually 90 is_shown_dead
  expect_match explain "$(berth explain database -n e2e)" "unknown: the node's plugin is down"
  restart_plugin
  eventually 30 matches $'Limits: +in force\n' berth explain database -n e2e
}
