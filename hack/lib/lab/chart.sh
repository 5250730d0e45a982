# shellcheck shell=bash disable=SC2154
# Berth's release in the lab.

# install_chart [HELM ARGUMENT]...
install_chart() {
  image_is_loaded product || load_image product
  on_network helm upgrade --install berth "$repo/charts/berth" --namespace berth-system \
    --create-namespace --reset-values --wait --timeout 5m \
    --values "$repo/hack/lib/lab/values.yaml" "$@"
}

reload_chart() {
  local kubectl=(on_network kubectl --namespace berth-system)
  build_programs
  load_image tools
  load_image product
  "${kubectl[@]}" rollout restart daemonset,deployment
  "${kubectl[@]}" rollout status daemonset,deployment --timeout 5m
}

node_has_reported() {
  on_network kubectl get nodeberth "$1" -o json | jq -e .status.observedAt
}

describe_release() {
  local kubectl=(on_network kubectl --namespace berth-system)
  "${kubectl[@]}" get pods -o wide
  "${kubectl[@]}" get events --field-selector type=Warning | tail -n 10
  "${kubectl[@]}" logs --selector app.kubernetes.io/instance=berth --all-containers --prefix --tail 10
}

# first_install [HELM ARGUMENT]... returns once every node has published its report.
first_install() {
  local node status
  say "Installing the chart"
  attempt quietly install_chart "$@"
  ((status == 0)) || die "the chart did not install:"$'\n'"$(describe_release 2>&1)"
  for node in "${nodes[@]}"; do
    attempt wait_until 120 node_has_reported "$node"
    ((status == 0)) || die "node $node published no report:"$'\n'"$(describe_release 2>&1)"
  done
}
