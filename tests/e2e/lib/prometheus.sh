# shellcheck shell=bash disable=SC2016
# A real Prometheus that scrapes Berth's pods.

monitoring_files=$ROOT/charts/berth/files

scrape_targets() {
  berth_pods plugin .status.podIP | as_host | sed 's/$/:9472/'
  berth_pods scheduler .status.podIP | as_host | sed 's/$/:9471/'
}

# It runs until the test ends.
start_prometheus() {
  scrape_targets | jq -nR --arg rules "$monitoring_files/alerts.yaml" '{global: {scrape_interval: "1s"}, rule_files: [$rules],
    scrape_configs: [{job_name: "berth", static_configs: [{targets: [inputs]}]}]}' >"$TEST_TMP/prometheus.yml"
  "$ROOT/hack/lab" exec prometheus --config.file "$TEST_TMP/prometheus.yml" --storage.tsdb.path "$TEST_TMP/data" \
    --web.listen-address 127.0.0.1:9090 &>"$TEST_TMP/prometheus.log" &
  defer kill $!
}

dashboard_queries() {
  jq -r '.panels[].targets[].expr | gsub("\\$node"; ".*") | gsub("\\$__rate_interval"; "1m")' "$monitoring_files/dashboard.json"
}

has_data() {
  lab exec curl --silent --fail --data-urlencode "query=$1" http://127.0.0.1:9090/api/v1/query |
    jq -e '.data.result | length > 0'
}

# expect_data QUERIES: one on each line.
expect_data() {
  local expression
  while read -r expression; do eventually 30 has_data "$expression"; done <<<"$1"
}
