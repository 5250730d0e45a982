# shellcheck shell=bash disable=SC2016
# Nominations: Berth's own in a cluster that the scheduler samples, and those of the scheduler.
# shellcheck source=tests/e2e/lib/crowd.sh
source "$E2E_LIB/crowd.sh"

test_a_pod_preempts_on_a_node_that_is_outside_the_schedulers_sample() {
  priority_class urgent 1000 | create
  add_fake_node fake-1
  pod low count=2 on=fake cpu=5 numa=1 grace=30 | create
  eventually 60 prints 2 count_bound low
  add_crowd 1000

  pod urgent on=fake cpu=6 numa=1 priority=urgent | create
  eventually 30 prints 1 count_pods low .metadata.deletionTimestamp
  finish_pods .
  wait_bound urgent 15
  prints fake-1 node_of urgent
  prints 1 count_bound low
}

test_a_pod_with_a_host_port_preempts_on_a_full_node_outside_the_sample() {
  priority_class urgent 1000 | create
  add_fake_node fake-1
  pod low count=2 on=fake cpu=7 numa=1 grace=30 | create
  eventually 60 prints 2 count_bound low
  add_crowd 1000

  pod urgent on=fake cpu=6 numa=1 priority=urgent | jq '.spec.containers[0].ports = [{containerPort: 80, hostPort: 8080}]' | create
  eventually 15 prints 1 count_pods low .metadata.deletionTimestamp
  finish_pods .
  wait_bound urgent 15
  prints 1 count_bound low
}

test_with_every_node_tried_nothing_is_nominated() {
  defer install_chart
  install_chart --set scheduler.percentageOfNodesToScore=100,scheduling.shortlist=50
  add_crowd 400
  add_fake_node fake-1
  pod needle count=4 on=fake numa=1 | create
  eventually 60 prints 4 count_bound needle
  prints 0 nominations
}

# Kubernetes 1.35 turns this gate on.
test_a_pod_that_the_scheduler_nominates_while_it_binds_volumes_is_charged_once() {
  defer kubectl rollout status -n berth-system deployment/berth-scheduler --timeout 120s
  defer kubectl rollout undo -n berth-system deployment/berth-scheduler
  kubectl patch -n berth-system deployment/berth-scheduler --type=json --patch '[{"op": "add",
    "path": "/spec/template/spec/containers/0/args/-", "value": "--feature-gates=NominatedNodeNameForExpectation=true"}]' >/dev/null
  kubectl rollout status -n berth-system deployment/berth-scheduler --timeout 120s >/dev/null
  add_fake_node fake-1 '.numaNodes[].resources.cpu.physical = "4"'
  add_crowd 300
  # Nothing provisions this claim, so the pod stays between filter and bind.
  local_volume slow /unused | jq 'select(.kind != "PersistentVolume") | if .provisioner then .provisioner = "example.com/slow" else . end' | create
  pod slow on=fake cpu=4 numa=1 claim=slow | create
  eventually 60 prints fake-1 query '.metadata.annotations["volume.kubernetes.io/selected-node"]' pvc slow
  prints fake-1 query .status.nominatedNodeName pod slow

  pod other count=2 on=fake cpu=4 numa=1 | create
  eventually 20 prints 1 count_bound other
  throughout 5 prints 1 count_bound other
  prints fake-1 query .status.nominatedNodeName pod slow
}
