# shellcheck shell=bash disable=SC2034,SC2154
# Where a lab keeps its files, and its addresses. They exist only inside the lab's network.

lab=$(realpath -m "${BERTH_LAB_DIR:-/var/tmp/berth-lab}")

# Sets the addresses for $ip_version. Each node's address is in a network of $prefix_length bits.
choose_addresses() {
  if [[ $ip_version == 6 ]]; then
    service_range=fd96::/112 kubernetes_service=fd96::1 prefix_length=64 api_server='[fd77::1]:443'
    declare -gA node_address=([local]=fd77::1 [numa]=fd77::2)
    declare -gA pod_range=([local]=fd77:1::/64 [numa]=fd77:2::/64)
  else
    service_range=10.96.0.0/16 kubernetes_service=10.96.0.1 prefix_length=24 api_server=10.77.0.1:443
    declare -gA node_address=([local]=10.77.0.1 [numa]=10.77.0.2)
    declare -gA pod_range=([local]=10.77.1.0/24 [numa]=10.77.2.0/24)
  fi
}

# The default folder is in a place where anyone can write, and root runs what it holds.
lab_is_ours() { [[ -O $lab && -O $lab/settings ]]; }

# Takes up the settings that `up` saved: the cache, the platform, the nodes and the folder of tools.
load_lab() {
  lab_is_ours || die "no lab is running: start one with 'hack/lab up'"
  # shellcheck source=/dev/null
  source "$lab/settings"
  choose_addresses
  PATH=${tools:?}:${containerd_root:?}/usr/bin:${unpacked:?}/usr/bin:$unpacked/usr/sbin:$PATH:/usr/sbin:/sbin
  export KUBECONFIG=$lab/admin.kubeconfig KUBECACHEDIR=$lab/kubectl
  export HELM_CACHE_HOME=$lab/helm HELM_CONFIG_HOME=$lab/helm HELM_DATA_HOME=$lab/helm
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
}

has_node() { [[ " ${nodes[*]:-} " == *" $1 "* ]]; }
