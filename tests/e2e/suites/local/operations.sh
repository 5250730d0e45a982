# shellcheck shell=bash disable=SC2016,SC2154
# What an operator uses: helm test, kubectl berth, metrics and the admission policy.
# shellcheck source=tests/e2e/lib/prometheus.sh
source "$E2E_LIB/prometheus.sh"

test_helm_test_passes() {
  defer kubectl delete pod -n berth-system berth-test --ignore-not-found
  helm test berth --logs --timeout 60s
}

test_top_and_explain_read_the_live_cluster() {
  pod placed numa=1 disk=1 cpu=600m bandwidth=5M @disk-class=fast | create
  wait_running placed
  pod waiting numa=1 cpu=500m | create
  wait_refused waiting NUMA
  expect_match top "$(berth top)" 'local.*cpu'
  expect_match "top as JSON" "$(berth top -o json | jq -c .)" "$(report 'disk("a").id')"
  expect_match "a running pod" "$(berth explain placed -n e2e)" 'local.*/mnt/disks/a'
  expect_match "a waiting pod" "$(berth explain waiting -n e2e)" '500m.*400m'
  expect_match "kubectl get" "$(kubectl get nodeberths)" 'local +enforce +1 +3 '
}

# as_plugin KUBECTL_ARGS...: with a token like the one in the plugin's pod on the node `local`.
as_plugin() { kubectl --token "$plugin_token" "$@"; }
write_report() { kubectl get nodeberth "$1" -o json | as_plugin replace --subresource=status --dry-run=server --validate=false -f -; }
create_report() {
  jq -n '{apiVersion: "berth.dev/v1alpha1", kind: "NodeBerth", metadata: {name: "fake-2"}}' |
    as_plugin create --dry-run=server -f -
}
# kubectl patch would first read the Node, which the plugin may not.
patch_node() {
  lab exec curl --silent --fail-with-body --insecure -X PATCH -H "Authorization: Bearer $plugin_token" \
    -H 'Content-Type: application/merge-patch+json' --data "$2" \
    "$(kubectl config view -o jsonpath='{.clusters[0].cluster.server}')/api/v1/nodes/$1/status?dryRun=All"
}

test_a_plugin_writes_only_to_its_own_node() {
  local plugin_token change='{"status": {"capacity": {"example.com/mark": "1"}}}'
  add_fake_node fake-1
  plugin_token=$(kubectl create token -n berth-system berth-plugin \
    --bound-object-kind Pod --bound-object-name "$(plugin_pod)")

  eventually 10 write_report local
  patch_node local "$change" >/dev/null
  expect_error 'only to the node that it runs on' write_report fake-1
  expect_error 'only to the node that it runs on' create_report
  expect_error 'only to the node that it runs on' patch_node fake-1 "$change"
  expect_error "may not change its node's labels" patch_node local '{"metadata": {"labels": {"pool": "data"}}}'
  expect_error 'may not hold room' as_plugin create --dry-run=server --validate=false -f - <<<'{"apiVersion": "berth.dev/v1alpha1",
    "kind": "NodeBerth", "metadata": {"name": "local", "annotations": {"berth.dev/holds": "{}"}}}'
  expect_error '^no' as_plugin auth can-i create pods --subresource=eviction
  expect_error '^no' as_plugin auth can-i delete pods
}

test_the_verbs_are_not_on_the_pod_network() {
  local address
  address=$(berth_pods scheduler .status.podIP | as_host | sed -n 1p)
  lab exec curl --silent --fail "http://$address:9471/readyz"
  expect_error 'Failed to connect' lab exec curl --silent --show-error "http://$address:8888/healthz"
  expect_error 'error: 4' lab exec curl --silent --show-error --fail --data '{}' "http://$address:9471/bind"
}

test_prometheus_scrapes_what_the_dashboard_and_the_alerts_use() {
  local target
  start_prometheus
  pod placed numa=1 disk=1 bandwidth=5M iops=500 space=10Mi | create
  pod refused numa=2 | create
  wait_running placed
  for target in $(scrape_targets); do
    lab exec curl --silent --fail "http://$target/metrics" | lab exec promtool check metrics
  done
  # The suite `spare` has a node that lends.
  expect_data "$(dashboard_queries | grep -v berth.dev/spare-)"
  expect_data "$(grep -o 'berth_[a-z_]*' "$monitoring_files/alerts.yaml" | sort -u)"
}
