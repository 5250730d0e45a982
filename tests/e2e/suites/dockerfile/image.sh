# shellcheck shell=bash
# The image that the Dockerfile builds. A debootstrapped Debian 12 stands in for its base image, so
# that the test needs no registry.

buildah() { command buildah --root "$storage/root" --runroot "$storage/run" --storage-driver vfs "$@"; }

test_the_dockerfiles_image_runs_berth() {
  local storage base container
  storage=$(mktemp -d -p /var/tmp)
  defer rm -rf --one-file-system "$storage"
  base=$("$ROOT/hack/debian-root" bookworm)
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$base" /
  buildah commit --quiet --rm "$container" localhost/base
  buildah build --isolation chroot --pull-never --build-arg BASE=localhost/base --tag lab.local/built:1 "$ROOT"
  buildah push --quiet lab.local/built:1 "docker-archive:$TEST_TMP/image.tar:lab.local/built:1"
  note "the image archive has $(stat -c %s "$TEST_TMP/image.tar") bytes"

  lab import "$TEST_TMP/image.tar"
  defer install_chart
  install_chart --set image.repository=built,image.tag=1
  expect_equal "the plugin's image" "$(berth_pods plugin '.spec.containers[0].image')" lab.local/built:1
  defer kubectl delete pod -n berth-system berth-test --ignore-not-found
  helm test berth --logs --timeout 60s
}
