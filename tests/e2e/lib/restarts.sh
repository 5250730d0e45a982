# shellcheck shell=bash
# Rolling restarts of a StatefulSet on a disk for whose bandwidth other pods are waiting.

# start_brokers REPLICAS: together with one small batch pod they take 150 of disk a's 200 MB/s. Batch
# pods of lower and of equal priority wait, and each would fit as soon as one broker has gone.
start_brokers() {
  local each=$((120 / $1))
  { priority_class broker 1000000 && priority_class batch 10 && priority_class rival 1000000 Never; } | create
  defer on_node 'rm -r /mnt/disks/a/volumes'
  stateful_set "$1" broker bandwidth=${each}M priority=broker | create
  pod small disk=1 bandwidth=30M @disk-class=fast priority=batch | create
  eventually 60 prints "$1" count_running broker
  wait_running small
  pod batch disk=1 bandwidth=$((50 + each))M @disk-class=fast priority=batch | create
  pod rival disk=1 bandwidth=$((50 + each))M @disk-class=fast priority=rival | create
  wait_refused batch 'disk'
  wait_refused rival 'disk'
}

# restart_brokers COUNT: each rolling restart completes, and no other pod is bound or evicted.
restart_brokers() {
  local round
  for ((round = 1; round <= $1; round++)); do
    # `kubectl rollout restart` refuses a second restart within one second.
    kubectl patch statefulset broker --patch "{\"spec\": {\"template\": {\"metadata\": {\"annotations\": {\"restart\": \"$round-$RANDOM\"}}}}}" >/dev/null
    kubectl rollout status statefulset/broker --timeout 90s >/dev/null
    expect_equal "the other pods after restart $round of $1" \
      "$(query '[.items[] | "\(.metadata.name) \(.spec.nodeName // "waits")"] | join(", ")' pods -l 'app!=broker')" \
      'batch waits, rival waits, small local'
  done
  prints "" events_of Preempted small
}
