# shellcheck shell=bash
# Berth as its users get it: from the three packages, with nothing from the checkout.

test_berth_works_from_its_packages() {
  local size
  "$ROOT/hack/package" "$TEST_TMP/packages"
  cd "$TEST_TMP/packages" || exit
  size=$(stat -c %s berth-image.tar)
  note "the image archive has $size bytes"
  ((size < 80000000)) || fail "the image archive is too large"

  defer install_chart
  lab import berth-image.tar
  # The lab has no registry, so only the stock scheduler's image is named.
  helm upgrade berth berth-*.tgz --reset-values --wait \
    --set scheduler.image.registry=lab.local,scheduler.replicas=1
  expect_match "the plugin's image" "$(berth_pods plugin '.spec.containers[0].image')" '^berth:[0-9]'
  expect_match "its architectures" "$(query .spec.template.spec.affinity daemonset -n berth-system berth-plugin)" kubernetes.io/arch
  eventually 30 prints /var/lib/berth report '.disks[] | select(.scratch != false).path'
  pod placed numa=1 disk=1 memory=64Mi run=berth-probe | create
  expect_match "the pod's report" "$(output_of placed)" '"BERTH_DISKS":"/berth/disk0"'

  # An empty root has no libraries to lend.
  mkdir root
  tar -xzf kubectl-berth-*.tar.gz -C root
  kubectl get nodes,nodeberths -o json >root/cluster.json
  pod planned numa=1 disk=1 >root/pod.json
  expect_equal "the plan" \
    "$(chroot root /kubectl-berth plan -f cluster.json -f pod.json -o json | jq -r '.pods[0].node')" local
}
