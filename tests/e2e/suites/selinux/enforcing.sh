# shellcheck shell=bash disable=SC2016
# The emulated node with SELinux enforcing. A policy cannot be unloaded, so this suite is the last
# that its lab runs.
# shellcheck source=tests/e2e/lib/numa.sh
source "$E2E_LIB/numa.sh"

enforce_selinux() {
  secilc --output "$TEST_TMP/policy" --filecontext /dev/null "$E2E_LIB/../suites/selinux/policy.cil"
  defer on_numa 'echo 0 >/sys/fs/selinux/enforce'
  on_numa 'cat >/run/policy
    mountpoint -q /sys/fs/selinux || mount -t selinuxfs selinuxfs /sys/fs/selinux
    dd if=/run/policy of=/sys/fs/selinux/load bs=1M status=none
    mkdir -p /etc/selinux/lab/contexts
    printf "SELINUX=enforcing\nSELINUXTYPE=lab\n" >/etc/selinux/config
    printf "%s = \"system_u:%s:s0\"\n" process system_r:container_t file object_r:container_file_t \
      >/etc/selinux/lab/contexts/lxc_contexts
    sed -i "/^sandbox_image/a enable_selinux = true\nselinux_category_range = 16" "$BERTH_LAB_DIR/numa/containerd.toml"
    echo 1 >/sys/fs/selinux/enforce' <"$TEST_TMP/policy"
  lab kill containerd numa
  lab start containerd numa
}

numa_plugin() { berth_pods plugin 'select(.spec.nodeName == "numa").metadata.name'; }

test_a_confined_pod_is_pinned_and_can_write_to_its_scratch_folder() {
  enforce_selinux
  kubectl delete pod -n berth-system "$(numa_plugin)" >/dev/null
  kubectl rollout status -n berth-system daemonset/berth-plugin --timeout 240s >/dev/null
  expect_match "the plugin's label" "$(on_numa 'tr -d "\0" </proc/$(pgrep -f ^/usr/bin/berth-deviceplugin)/attr/current')" :spc_t:

  probe_pod confined numa=1 disk=1 | create
  wait_running confined
  expect_pinned confined
  expect_match "the pod's label" "$(kubectl exec confined -- sh -c 'tr -d "\0" </proc/self/attr/current')" :container_t:
  kubectl exec confined -- sh -ec 'mkdir /berth/disk0/sub; echo data >/berth/disk0/sub/file'

  # The control: with the label of its disk, the same folder is closed to the pod.
  on_numa 'setfattr -n security.selinux -v system_u:object_r:host_t:s0 "/mnt/disks/a/berth-scratch/pod-$1/data"' "$(uid_of confined)"
  expect_error 'Permission denied' kubectl exec confined -- touch /berth/disk0/other
}
