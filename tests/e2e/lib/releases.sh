# shellcheck shell=bash disable=SC2013,SC2016,SC2153
# Runs an earlier release in the lab, alone or mixed with the checkout.
# shellcheck source=hack/lib/common.sh
source "$ROOT/hack/lib/common.sh"
# shellcheck source=hack/lib/image.sh
source "$ROOT/hack/lib/image.sh"

# remove_berth: leaves the cluster as if Berth had never been installed.
remove_berth() {
  helm uninstall berth --ignore-not-found --wait --timeout 2m >/dev/null
  eventually 60 prints "" kubectl get pods -n berth-system -o name
  kubectl delete crd nodeberths.berth.dev --ignore-not-found >/dev/null
  on_node 'find /var/lib/berth -mindepth 1 -delete'
}

# install_release COMMIT FOLDER: its own chart and image, from the folder that hack/release prints.
install_release() {
  repo=$2/source berth_image "$2/bin" "lab.local/berth:$1" >"$TEST_TMP/release.tar"
  lab import "$TEST_TMP/release.tar"
  helm install berth "$2/source/charts/berth" --create-namespace --wait --timeout 5m \
    --values "$2/source/hack/lib/lab/values.yaml" --values "$SUITE_VALUES" --set-string "image.tag=$1" >/dev/null
}

# run_revision REVISION DaemonSet|Deployment: runs the plugin or the scheduler as that Helm revision
# defined it, and leaves every other object as it is. That is the state halfway through a rollout.
run_revision() {
  helm get manifest berth --revision "$1" | lab exec kubectl patch --local -f - --type json --patch '[]' -o json |
    jq --arg kind "$2" 'select(.kind == $kind)' >"$TEST_TMP/workload.json"
  kubectl apply -n berth-system --server-side --field-manager helm -f "$TEST_TMP/workload.json" >/dev/null
  kubectl rollout status -n berth-system --timeout 2m -f "$TEST_TMP/workload.json" >/dev/null
}

# running_images: "plugin TAG, extender TAG", with the tags of pods that are still ending too.
running_images() {
  query '[.items[].spec | (.initContainers[]?, .containers[])] as $containers
    | ["plugin", "extender"] | map(. as $name
      | "\($name) \([$containers[] | select(.name == $name).image | split(":")[1]] | unique | join(" "))")
    | join(", ")' pods -n berth-system
}

# flags_of PROGRAM [SUBCOMMAND]...: a line for each flag and subcommand in its help, and in theirs.
flags_of() {
  local help subcommand prefix="flag ${1##*/} ${*:2}"
  help=$("$@" --help)
  grep -oP '^  \K-\S+' <<<"$help" | tr , '\n' | sed "s/^/$prefix /"
  for subcommand in $(sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help"); do
    echo "$prefix $subcommand"
    flags_of "$@" "$subcommand"
  done
}

# offered_names PROGRAMS SOURCE: sorted lines that name the flags of those programs, the Helm values
# of that source's chart, and the metrics that the running plugin and extender serve.
offered_names() {
  local name
  {
    for name in berth-deviceplugin berth-extender berth-probe kubectl-berth; do flags_of "$1/$name"; done
    jq -r -L "$ROOT/tests/chart" 'include "schema"; "value \(value_paths)"' "$2/charts/berth/values.schema.json"
    for name in "$(plugin_pod)" "$(berth_pods scheduler .metadata.name)"; do
      metrics_of "$name" | grep -oP '^# TYPE \K.*' | sed 's/^/metric /'
    done
  } | sort -u
}
