# shellcheck shell=bash disable=SC2016
# The kubelet's PodResources API, from which the plugin learns which pod is being admitted.

pod_resources=/var/lib/kubelet/pod-resources/kubelet.sock

# busy_client SECONDS: another agent on the node, which calls List faster than the 100 a second that
# all clients share. Prints how many calls it made. An empty gRPC message is five zero bytes.
busy_client() {
  on_node 'head -c 5 /dev/zero >/run/lab/empty-message
    h2load --base-uri "unix:$1" --duration "$2" --rps 150 --data /run/lab/empty-message \
      --header "content-type: application/grpc" http://localhost/v1.PodResourcesLister/List' $pod_resources "$1" |
    grep -oP '\d+(?= done)' | tail -n 1
}

lists_served() {
  kubectl get --raw /api/v1/nodes/local/proxy/metrics | total ^kubelet_pod_resources_endpoint_requests_list
}

test_pod_resources_is_rate_limited_by_another_client() {
  local before refused
  before=$(lists_served)
  busy_client 20 >"$TEST_TMP/calls" &
  local client=$!
  burst_across true
  wait $client
  refused=$(($(<"$TEST_TMP/calls") + before - $(lists_served)))
  ((refused > 0)) || fail "the other client never met the rate limit"
  note "the kubelet refused at least $refused calls; PodUnidentified Events: $(events_of PodUnidentified local | wc -l)"
  expect_equal "pods rejected" "$(count_pods burst '.status.phase == "Failed"')" 0
}

test_pod_resources_is_away() {
  defer on_node '[ ! -e $1.away ] || mv $1.away $1' $pod_resources
  on_node 'mv $1 $1.away' $pod_resources
  # An open connection would outlive the socket's name.
  restart_plugin
  pod unpinned disk=1 bandwidth=5M first='touch /berth/disk0/kept' | create
  wait_running unpinned
  pod refused numa=1 disk=1 bandwidth=5M | create
  wait_refused refused 'could not pin'
  pod pinned nodeName=local numa=1 disk=1 bandwidth=5M run="$(witness)" | create
  eventually 60 matches 'cannot yet pin|not known whether' events_of Failed pinned
  on_node 'mv $1.away $1' $pod_resources
  wait_running pinned refused
  eventually 30 limit_violations
  throughout 10 prints 1 count_running pinned
  kubectl exec unpinned -- test -e /berth/disk0/kept
}
