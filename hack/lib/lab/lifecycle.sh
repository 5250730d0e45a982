# shellcheck shell=bash disable=SC2154,SC2034
# `up` and `down`.

# Sets $nodes, $smt, $chart and $values.
parse_up_options() {
  local numa=false control_plane_only=false
  nodes=(local) smt=false chart=true values=()
  while (($#)); do
    case $1 in
      --numa) numa=true ;;
      --smt) numa=true smt=true ;;
      --no-chart) chart=false ;;
      --control-plane-only) control_plane_only=true ;;
      --values)
        [[ -r ${2:-} ]] || die "--values: cannot read '${2:-}'"
        values+=(--values "$2")
        shift
        ;;
      *) die "up has no option '$1'" ;;
    esac
    shift
  done
  if $numa; then
    ! $control_plane_only || die "--numa adds a node, and --control-plane-only has none"
    [[ $(go_arch) == amd64 ]] || die "--numa runs this machine's programs, so it needs x86-64"
    nodes+=(numa)
  fi
  ! $control_plane_only || nodes=() chart=false
}

# Sets $ip_version, $runtime, $containerd_root and $kernel_root.
choose_platform() {
  ip_version=${LAB_IP:-4} runtime=${LAB_RUNTIME:-runc}
  [[ $ip_version == [46] ]] || die "LAB_IP is '$ip_version', not 4 or 6"
  [[ $runtime == runc || $runtime == crun ]] || die "LAB_RUNTIME is '$runtime', not runc or crun"
  containerd_root=$unpacked${LAB_CONTAINERD:+-$LAB_CONTAINERD}
  kernel_root=$unpacked${LAB_KERNEL:+-$LAB_KERNEL}
}

install_prerequisites() {
  "$repo/hack/setup" lab
  [[ $runtime != crun ]] || "$repo/hack/setup" crun
  [[ -z ${LAB_CONTAINERD:-} ]] || "$repo/hack/setup" --from "$LAB_CONTAINERD" containerd
  if has_node numa; then
    "$repo/hack/setup" numa
    [[ -z ${LAB_KERNEL:-} ]] || "$repo/hack/setup" --from "$LAB_KERNEL" linux-image-amd64
  fi
  tools=$("$repo/hack/tools")
  ! has_node local || build_programs
}

start_nodes() {
  local image node
  for image in pause tools scheduler; do load_image "$image" local; done
  ! $chart || load_image product local
  if has_node numa; then
    say "Booting the emulated two-socket node"
    create_numa_node
  fi
  for node in "${nodes[@]}"; do configure_kubelet "$node"; done
  for node in "${nodes[@]}"; do wait_for_node "$node"; done
}

lab_up() {
  local name
  parse_up_options "$@"
  choose_platform
  [[ ! -e $lab ]] || die "$lab exists: if it is a lab, 'hack/lab down' removes it"
  [[ $lab != /run/* && $lab != /var/log/* ]] || die "the lab has its own /run and /var/log: $lab would be hidden"
  install_prerequisites

  umask 022
  mkdir -m 700 "$lab"
  declare -p cache unpacked kubernetes_version tools nodes smt ip_version runtime containerd_root \
    kernel_root | sed 's/^declare -./declare -g/' >"$lab/settings"
  trap 'trap "" INT TERM HUP; lab_down' EXIT
  trap 'exit 130' INT TERM HUP
  load_lab

  say "Starting Kubernetes $kubernetes_version"
  start_sandbox
  make_credentials
  for name in etcd apiserver controller-manager scheduler; do component start "$name"; done
  if has_node local; then
    prepare_local_node
    start_nodes
  fi
  ! $chart || first_install "${values[@]}"
  trap - EXIT
}

lab_down() {
  [[ -e $lab ]] || return 0
  lab_is_ours || die "$lab is not a lab's folder, so it stays"
  stop_sandbox
  rm -rf --one-file-system "$lab"
}
