# shellcheck shell=bash
# Talks to the lab's cluster. Pods live in the namespace e2e.

lab() { "$ROOT/hack/lab" "$@"; }
kubectl() { lab exec kubectl --namespace e2e "$@"; }
helm() { lab exec helm --namespace berth-system "$@"; }
berth() { lab exec "$(program kubectl-berth)" "$@"; }
create() { kubectl create -f - >/dev/null; }
# To validate, kubectl parses the API's schema anew for each object.
create_many() { kubectl create --validate=false -f - >/dev/null; }

# program NAME: the path of one that the lab was built from.
program() { echo "${BERTH_BIN:-$ROOT/build/bin}/$1"; }

# on_node SCRIPT [ARG]...: as root on the node `local`, outside any pod.
on_node() { lab on local sh -ec "$1" sh "${@:2}"; }

# query JQ KUBECTL_GET_ARGS...: the filter may use `amount` from quantity.jq.
query() { kubectl get -o json "${@:2}" | jq -rc -L "$E2E_LIB" "include \"quantity\"; $1"; }

# report JQ [NODE]: from a NodeBerth's status. `disk("a")` is the one at /mnt/disks/a.
report() {
  query "def disk(\$name): .disks[] | select(.path == \"/mnt/disks/\" + \$name); .status | $1" \
    nodeberth "${2:-local}"
}

# as_host: each IP address on standard input as a URL has it, which for IPv6 is in brackets.
as_host() { sed 's/.*:.*/[&]/'; }

# needs_kubernetes MINOR WHY: skips the rest of the test on a cluster before 1.MINOR.
needs_kubernetes() {
  local minor
  minor=$(kubectl version -o json | jq -r .serverVersion.minor)
  ((minor < $1)) || return 0
  note "before 1.$1, $2"
  exit "$SKIPPED"
}

# total REGEX: the sum of the matching Prometheus series on standard input.
total() { awk -v series="$1" '$0 ~ series { sum += $NF } END { printf "%.9g\n", sum }'; }

allocatable() { query ".status.allocatable[\"$1\"] | amount" node "${2:-local}"; }
has_startup_taint() { query 'any(.spec.taints[]; .key == "berth.dev/not-ready")' node "$1"; }
uid_of() { query .metadata.uid pod "$1"; }
node_of() { query '.spec.nodeName // ""' pod "$1"; }
phase_of() { query .status.phase pod "$1"; }
placement_of() { query ".metadata.annotations[\"berth.dev/placement\"] | fromjson | ${2:-.}" pod "$1"; }

# count_pods APP JQ_CONDITION
count_pods() { query "[.items[] | select($2)] | length" pods -l "app=$1"; }
count_running() { count_pods "$1" '.status.phase == "Running" and .metadata.deletionTimestamp == null'; }
count_bound() { count_pods "$1" .spec.nodeName; }
count_refused() { count_pods "$1" 'any(.status.conditions[]?; .reason == "Unschedulable")'; }

refusal_of() { query '.status.conditions[]? | select(.reason == "Unschedulable").message' pod "$1"; }

# events_of REASON NAME: their messages, for a pod of this test or for a Node.
events_of() {
  query ".items[] | select(.metadata.creationTimestamp >= \"$TEST_START\").message" \
    events --all-namespaces --field-selector "reason=$1,involvedObject.name=$2"
}

# warnings_of REASON POD: like events_of, for Events of the type Warning only.
warnings_of() { events_of "$1" "$2,type=Warning"; }

wait_running() { kubectl wait --for=condition=Ready --timeout="${POD_TIMEOUT:-60}s" "${@/#/pod/}" >/dev/null; }
wait_bound() { kubectl wait --for=condition=PodScheduled --timeout="${2:-30}s" "pod/$1" >/dev/null; }
# wait_refused POD REGEX
wait_refused() { eventually 30 matches "$2" refusal_of "$1"; }
# wait_event REASON NAME
wait_event() { eventually 30 matches . events_of "$@"; }

# output_of POD: waits for the pod to end, which it must do with success, and prints its log.
output_of() {
  eventually "${POD_TIMEOUT:-60}" matches 'Succeeded|Failed' phase_of "$1"
  [[ $(phase_of "$1") == Succeeded ]] || fail "pod $1 failed: $(kubectl logs "$1" 2>&1)"
  kubectl logs "$1"
}

delete_pods() { kubectl delete pod "$@" >/dev/null; }

# finish_pods JQ_SELECT: does for terminating pods on fake nodes what a kubelet would.
finish_pods() {
  local names
  mapfile -t names < <(query ".items[] | select(.metadata.deletionTimestamp) | $1 | .metadata.name" pods)
  ((${#names[@]} == 0)) || delete_pods --force --grace-period=0 --ignore-not-found "${names[@]}" 2>/dev/null
}

# holds [NODE]: "REASON POD" for each pod for which room is held there.
holds() {
  query '.metadata.annotations["berth.dev/holds"] // "{}" | fromjson | .holds[]? | "\(.reason) \(.name)"' nodeberth "${1:-local}"
}

# use_profile NAME [NODE]: selects a profile of the suite's values, by the label e2e/profile.
use_profile() {
  defer select_profile base "${2:-local}"
  select_profile "$@"
}
select_profile() {
  kubectl label node "${2:-local}" --overwrite "e2e/profile=$1" >/dev/null
  eventually 30 prints "$1" report .profile "${2:-local}"
}

# install_chart [HELM ARGS]: upgrades the release to the suite's values and these.
install_chart() { lab install --values "$SUITE_VALUES" "$@" >/dev/null; }

# berth_pods COMPONENT JQ: a filter over each live pod of the plugin or the scheduler.
berth_pods() {
  query ".items[] | select(.metadata.deletionTimestamp == null) | $2" \
    pods -n berth-system -l "app.kubernetes.io/component=$1"
}

# Deletes what a test made, and waits until its containers are gone.
sweep() {
  kubectl delete deployments,replicasets,statefulsets,jobs,resourcequotas,poddisruptionbudgets --all --wait=false >/dev/null
  # In one call: kubectl would delete them one at a time, under its own rate limit.
  kubectl delete --raw /api/v1/namespaces/e2e/pods >/dev/null
  # No kubelet would confirm the end of these.
  finish_pods 'select(.spec.nodeName // "" | startswith("fake-"))'
  kubectl delete pvc,pv,storageclasses,priorityclasses,nodes,nodeberths -l e2e/owned --wait=false &>/dev/null
  eventually "${POD_TIMEOUT:-90}" no_pods_left
}
no_pods_left() {
  local pods
  pods=$(kubectl get pods -o name) || return
  [[ -n $pods ]] || return 0
  kubectl delete --raw /api/v1/namespaces/e2e/pods >/dev/null
  return 1
}

diagnose() {
  kubectl get pods --all-namespaces -o wide | head -n 30
  kubectl get events --sort-by=.metadata.creationTimestamp | tail -n 15
  query '.items[] | {name: .metadata.name} + .status' nodeberths
  kubectl logs -n berth-system -l app.kubernetes.io/instance=berth --all-containers --prefix --tail=15
}

# container_id POD CONTAINER: of one of Berth's.
container_id() {
  query ".status | (.initContainerStatuses[]?, .containerStatuses[]) | select(.name == \"$2\").containerID" \
    pod -n berth-system "$1"
}
# signal_container SIGNAL ID: on the node `local`.
signal_container() { lab on local ctr --namespace k8s.io tasks kill --signal "$1" "${2#*//}"; }
# kill_container POD CONTAINER
kill_container() { signal_container KILL "$(container_id "$@")"; }

plugin_pod() { berth_pods plugin 'select(.spec.nodeName == "local").metadata.name'; }
leader_pod() { query '.spec.holderIdentity | split("_")[0]' lease -n berth-system berth-scheduler; }

# metrics_of POD: what the plugin or the extender in one of Berth's pods serves at /metrics.
metrics_of() {
  local host port
  host=$(query .status.podIP pod -n berth-system "$1" | as_host)
  port=$(query 'first(.spec | (.initContainers[]?, .containers[]).ports[]? | select(.name == "status")).containerPort' \
    pod -n berth-system "$1")
  lab exec curl --silent --fail "http://$host:$port/metrics"
}

# plugin_status FIELD: a figure from the /proc/PID/status of the plugin on the node `local`.
# shellcheck disable=SC2016
plugin_status() { on_node 'cat /proc/$(pgrep -f ^/usr/bin/berth-deviceplugin)/status' | awk -v field="$1:" '$1 == field { print $2 }'; }

restart_plugin() {
  kubectl delete pod -n berth-system "$(plugin_pod)" >/dev/null
  kubectl rollout status -n berth-system daemonset/berth-plugin --timeout 60s >/dev/null
}
