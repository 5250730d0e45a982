# shellcheck shell=bash disable=SC2016
# What managed clusters and other distributions do differently.

plugins_wanted() { query .status.desiredNumberScheduled daemonset -n berth-system berth-plugin; }

test_the_plugin_is_kept_off_nodes_that_cannot_run_it() {
  local label architecture real
  architecture=$(query .status.nodeInfo.architecture node local)
  defer install_chart
  install_chart --set "architectures={$architecture}"
  real=$(plugins_wanted)
  # No kubelet would confirm the end of its pod.
  defer kubectl delete pods -n berth-system --field-selector spec.nodeName=fake-1 --force --grace-period=0
  add_fake_node fake-1
  for label in eks.amazonaws.com/compute-type=fargate type=virtual-kubelet kubernetes.io/arch=s390x; do
    kubectl label node fake-1 --overwrite lab.berth.dev/kubelet=true kubernetes.io/os=linux \
      eks.amazonaws.com/compute-type=ec2 type=real "kubernetes.io/arch=$architecture" >/dev/null
    eventually 20 prints $((real + 1)) plugins_wanted
    kubectl label node fake-1 --overwrite "$label" >/dev/null
    eventually 20 prints "$real" plugins_wanted
  done
}

test_berth_runs_on_private_mounts_with_flags_for_its_scheduler() {
  defer install_chart
  defer on_node 'mount --make-rshared /var/lib/berth; mount --make-rshared /mnt/disks'
  on_node 'mount --make-rprivate /var/lib/berth; mount --make-rprivate /mnt/disks'
  install_chart --set plugin.mountPropagation=None \
    --set 'scheduler.featureGates.ContextualLogging=false,scheduler.extraArgs={--v=1}'
  expect_match "the scheduler's log" "$(kubectl logs -n berth-system -l app.kubernetes.io/component=scheduler -c kube-scheduler --tail=-1)" \
    'FLAG: --feature-gates="[^"]*ContextualLogging=false'
  pod placed disk=1 @disk-class=fast run='touch /berth/disk0/file' | create
  output_of placed
}
