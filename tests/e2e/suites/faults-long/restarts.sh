# shellcheck shell=bash disable=SC2016
# Many restarts of the kubelet and of the plugin, since each is a race that a few runs may not show.

# A kubelet that starts lowers the CPU weight of all Burstable pods together, the plugin among them.
# A busy Guaranteed pod keeps its own weight, so it is the harder case.
test_twenty_kubelet_restarts_on_a_busy_node_kill_no_pod() {
  local class
  start_holders
  for class in Burstable Guaranteed; do
    start_busy_pod $class
    restart_kubelet_beside_holders 10
    delete_pods busy
  done
}

# The kubelet usually gets its pods a second after it starts. If it has them before it makes its
# socket, it may admit them within milliseconds, which is too soon for any plugin.
kubelet_had_its_pods_before_its_socket() {
  lab logs kubelet | grep -E 'Watching apiserver|Starting Kubelet Plugin Manager' | tail -n 1 | grep -q 'Plugin Manager'
}

# Outside processes take the moments in which its CPU limit stops the Guaranteed pod, so the plugin
# gets no CPU that its weight does not give it.
test_the_plugin_is_not_starved_when_a_kubelet_starts_on_a_saturated_node() {
  local round status
  start_holders
  start_busy_pod Guaranteed
  lab on local sh -c 'echo $$ >/run/hog.pid; exec "$@"' sh nice -n 19 "$(program berth-hog)" --cpu "$(nproc)" &>/dev/null &
  defer on_node 'kill "$(cat /run/hog.pid)"'
  for round in {1..20}; do
    attempt restart_kubelet_beside_holders 1
    ((status != 0)) || continue
    kubelet_had_its_pods_before_its_socket || fail "restart $round killed pods, though the kubelet left the plugin time"
    note "restart $round killed pods: the kubelet had them before it made its socket"
    delete_pods holder-{0,1,2} marker
    start_holders
  done
}

test_a_stopping_plugin_waits_until_a_bound_pod_is_admitted() {
  local plugin
  restart_plugin
  # The kubelet must have put the slots back on the Node before it is frozen.
  pod first numa=1 disk=1 | create
  wait_running first
  plugin=$(container_id "$(plugin_pod)" plugin)
  defer lab thaw kubelet
  lab freeze kubelet
  pod bound numa=1 disk=1 | create
  wait_bound bound
  signal_container TERM "$plugin"
  eventually 5 prints true report .pluginStopping
  # With no pod to wait for, it would exit after 2.5 s.
  throughout 4 on_node 'pgrep -f ^/usr/bin/berth-deviceplugin'
  lab thaw kubelet
  wait_running bound
}

# create_steadily NAME COUNT: about three pods a second, so that some are bound at every step of a
# rollout that starts at the same time.
create_steadily() {
  local i
  for ((i = 0; i < $2; i++)); do
    pod "$1-$i" cpu=0 numa=1 disk=1 | jq '.metadata.labels.app = "steady"' | create
    sleep 0.2
  done
}

count_settled() { count_pods steady '.status.phase != "Pending"'; }

test_ten_upgrades_of_the_plugin_kill_none_of_three_hundred_pods() {
  local round plugin creator
  defer install_chart
  for round in {1..10}; do
    plugin=$(plugin_pod)
    create_steadily "round-$round" 30 &
    creator=$!
    install_chart --set-string "plugin.podAnnotations.round=$round"
    wait $creator
    kubectl rollout status -n berth-system daemonset/berth-plugin --timeout 60s >/dev/null
    [[ $(plugin_pod) != "$plugin" ]] || fail "upgrade $round did not replace the plugin"
    eventually 180 prints 30 count_settled
    prints "" query '.items[] | select(.status.phase != "Running") | "\(.metadata.name): \(.status.message)"' pods
    sweep
  done
}

test_twenty_rolling_restarts_with_pods_waiting_for_the_room() {
  start_brokers 3
  restart_brokers 20
}
