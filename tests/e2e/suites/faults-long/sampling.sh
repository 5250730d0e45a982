# shellcheck shell=bash disable=SC2016
# A cluster in which the scheduler passes Berth only a sample of the nodes.

test_a_pod_preempts_on_a_node_that_is_outside_the_schedulers_sample() {
  defer install_chart
  install_chart --set scheduler.percentageOfNodesToScore=1
  priority_class urgent 1000 | create
  add_fake_node fake-1
  pod low count=2 on=fake cpu=5 numa=1 grace=30 | create
  eventually 60 prints 2 count_bound low
  # These have no report, so the scheduler passes them and Berth refuses them.
  fake_node template | jq -c 'range(1000) as $i | .metadata.name = "fake-empty-\($i)"' | create

  pod urgent on=fake cpu=6 numa=1 priority=urgent | create
  eventually 30 prints 1 count_pods low .metadata.deletionTimestamp
  finish_pods .
  wait_bound urgent 15
  prints fake-1 node_of urgent
  prints 1 count_bound low
  kubectl delete --raw '/api/v1/nodes?labelSelector=e2e%2Fowned' >/dev/null
}
