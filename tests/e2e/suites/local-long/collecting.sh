# shellcheck shell=bash
# Collecting room, with the real scheduler and the default `scheduling.reserveAfter` of a minute.

test_a_large_pod_gets_room_although_small_pods_keep_coming() {
  local oldest
  add_fake_node fake-1
  deployment 4 small on=fake cpu=1500m numa=1 | create
  eventually 20 prints 4 count_bound small
  pod large on=fake cpu=8 numa=1 | create
  wait_refused large NUMA
  replace_oldest() {
    oldest=$(query '.items | map(select(.spec.nodeName)) | min_by(.metadata.resourceVersion | tonumber).metadata.name' pods -l app=small)
    delete_pods "$oldest"
    eventually 10 prints 4 count_bound small
  }
  for _ in 1 2 3 4 5 6; do replace_oldest; done
  prints "" node_of large

  eventually 70 prints 'collecting large' holds fake-1
  wait_event CollectingRoom large
  for _ in 1 2 3 4; do replace_oldest; done
  # Before Kubernetes 1.33, the pod first sits out a back-off of up to 10 s.
  wait_bound large 15
  prints "" events_of Preempting large
}
