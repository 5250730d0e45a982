# shellcheck shell=bash disable=SC2154
# The nodes' configuration, and running things on them.

# on_node NODE COMMAND...
on_node() {
  if [[ $1 == local ]]; then
    inside "${@:2}"
  elif has_node "$1"; then
    on_numa "${@:2}"
  else
    die "this lab has no node '$1'"
  fi
}

# component start|kill|logs NAME [NODE]
component() { on_node "${3:-local}" "$repo/hack/lib/lab/component" "$1" "$2"; }

# write_node_config NODE cgroupfs|systemd
write_node_config() {
  local folder=$lab/$1 systemd=false status_period=2s binary=runc
  # That build of crun cannot use systemd.
  [[ $runtime != crun || $2 == systemd ]] || binary=$cache/crun/bin/crun
  [[ $2 != systemd ]] || systemd=true
  [[ $1 != numa ]] || status_period=5s
  mkdir -p "$folder/cni"
  cat >"$folder/cni/lab.conflist" <<END
{"cniVersion": "0.4.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": "pods0", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "${pod_range[$1]}", "dataDir": "/run/lab/addresses"}}]}
END
  cat >"$folder/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.btrfs", "io.containerd.snapshotter.v1.zfs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "lab.local/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = {bin_dir = "$unpacked/usr/lib/cni", conf_dir = "$folder/cni"}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {BinaryName = "$binary", SystemdCgroup = $systemd}
END
  cat >"$folder/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: $2
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
volumePluginDir: /run/lab/volume-plugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
maxPods: 250
kubeAPIQPS: 1000
kubeAPIBurst: 1000
eventRecordQPS: 1000
eventBurst: 1000
nodeStatusUpdateFrequency: $status_period
END
}

# configure_kubelet NODE [FILE] (re)starts the kubelet with FILE merged over the lab's settings.
configure_kubelet() {
  local config patch=(--patch '{}')
  has_node "$1" || die "this lab has no node '$1'"
  (($# == 1)) || patch=(--patch-file "$2")
  config=$(kubectl patch --local -f "$lab/$1/kubelet.yaml" --type merge "${patch[@]}" -o json)
  component kill kubelet "$1" </dev/null
  # A kubelet does not start on the checkpoint of another CPU or memory policy.
  on_node "$1" sh -c 'cd /var/lib/kubelet && rm -f ./*_manager_state && cat >config.json' <<<"$config"
  component start kubelet "$1" </dev/null
}

# node_is_ready NODE: its kubelet has reported Ready since the node last booted.
node_is_ready() {
  local boot
  boot=$(on_node "$1" cat /proc/sys/kernel/random/boot_id </dev/null) &&
    [[ $(on_network kubectl get node "$1" -o \
      jsonpath='{.status.nodeInfo.bootID} {.status.conditions[?(@.type=="Ready")].status}') == "$boot True" ]]
}

wait_for_node() {
  local status
  attempt wait_until 240 node_is_ready "$1"
  ((status == 0)) || die "node $1 is not ready:"$'\n'"$(component logs kubelet "$1" | tail -n 15)"
}

# Leaves the node with its runtime running and its images loaded, but no kubelet yet.
prepare_local_node() {
  make_disk local-system 32G
  make_disk local-a 4G
  make_disk local-b 4G
  inside "$repo/hack/lib/lab/mount-disks" "$lab"/local-{system,a,b}.img
  write_node_config local cgroupfs
  component start containerd
}
