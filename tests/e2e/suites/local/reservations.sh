# shellcheck shell=bash disable=SC2016
# Reservations on the node `local`: across a restart of their pod, and under outside load.

# By either waiting pod: the scheduler's back-off can put the one of lower priority first.
wait_room_taken() {
  eventually 20 prints 1 query '[.items[] | select(.spec.nodeName)] | length' pods -l 'app in (rival, batch)'
}

test_a_broker_keeps_its_room_through_a_restart_and_gives_it_up_when_scaled_down() {
  start_brokers 1
  restart_brokers 3
  kubectl scale statefulset broker --replicas 0 >/dev/null
  wait_room_taken
}

test_the_room_of_a_deleted_workload_is_free_at_once() {
  start_brokers 1
  kubectl delete statefulset broker >/dev/null
  wait_room_taken
}

problems() { report .summary.problems; }

test_outside_load_that_breaks_a_reservation_is_told_and_then_cured() {
  use_profile narrow
  { priority_class broker 1000000 && priority_class batch 10; } | create
  {
    pod broker cpu=0 disk=1 bandwidth=8M priority=broker
    pod batch cpu=0 disk=1 bandwidth=8M priority=batch
    pod least cpu=0 disk=1 bandwidth=1M
  } | create
  wait_running broker batch least
  matches 'in force' berth explain broker -n e2e

  defer on_node 'kill "$(cat /run/hog.pid)"; rm -f /mnt/disks/a/hog'
  lab on local sh -c 'echo $$ >/run/hog.pid; exec "$@"' sh "$(program berth-hog)" --file /mnt/disks/a/hog --rate 8MB &>/dev/null &
  eventually 40 matches 'outside Kubernetes' warnings_of ReservationBroken broker
  note "$(warnings_of ReservationBroken broker)"
  matches Reservations problems
  matches 'Reservation: +broken' berth explain broker -n e2e
  metrics_of "$(plugin_pod)" | grep -E '^berth_pool_shortfall.*disk-bandwidth.* [1-9]' >/dev/null
  throughout 8 prints 3 query '[.items[] | select(.metadata.deletionTimestamp == null)] | length' pods

  # Evicting the least of them would not be enough, and is not needed once batch has gone.
  select_profile narrow-evict
  wait_event EvictedForReservation batch
  wait_event ReservationRestored broker
  eventually 20 prints none problems
  eventually 20 prints 'broker least' query '[.items[].metadata.name] | join(" ")' pods
}
