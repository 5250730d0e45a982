# shellcheck shell=bash disable=SC2016
# One case for each thing that a value changes, and for each mistake that the chart must refuse.

disks() { echo "profiles=[{\"disks\": $1}]"; }
resources() { echo "profiles=[{\"resources\": $1}]"; }

renders "everything namespaced is in the release's namespace" \
  '[.[] | (.metadata.namespace, .subjects[]?.namespace) // empty] | unique' '["apps"]'
renders "a long release name leaves names valid and distinct" \
  '[all(.metadata.name | length <= 63), (map([.kind, .metadata.name]) | length == (unique | length))]' '[true, true]' \
  --set fullnameOverride="$(printf 'n%.0s' {1..70})"
renders "common labels are on every object" 'all(.metadata.labels.team == "data")' true \
  --set commonLabels.team=data,monitoring.podMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true

for version in v1.31.4-eks-2d5f260 v1.31.4-gke.1256000 v1.31.4+k3s1; do
  renders "the scheduler follows the cluster's version, $version" 'scheduler.spec.containers[0].image' \
    '"registry.k8s.io/kube-scheduler:v1.31.4"' --kube-version $version
done
renders "critical pods get their quota with no sign of GKE, as under Argo CD" 'has_kind("ResourceQuota")' true
renders "that quota can be left out" 'has_kind("ResourceQuota")' false --set criticalPodsQuota.enabled=false

terms='.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms | map([.matchExpressions[].values[]])'
renders "the plugin avoids nodes that run no DaemonSets, in each of its own terms" "plugin | $terms" \
  '[["a", "fargate", "virtual-kubelet"], ["fargate", "virtual-kubelet"]]' --set-json 'plugin.affinity={"nodeAffinity":
  {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
    {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["a"]}]},
    {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["b"]}]}]}}}'
renders "every pod keeps to the image's architectures" "[plugin, scheduler, object(\"Pod\"; \"berth-test\") | $terms | .[0][-1]]" \
  '["arm64", "arm64", "arm64"]' --set 'architectures={arm64}'
renders "and the scheduler's replicas still keep apart" 'scheduler.spec.affinity | keys' '["nodeAffinity", "podAntiAffinity"]' \
  --set 'architectures={arm64}'

propagation='[plugin.spec.containers[0].volumeMounts[].mountPropagation // empty]'
renders "only the folders of disks need shared mounts" "$propagation" '["HostToContainer", "None"]' \
  --set-json "$(disks '[{"path": "/mnt/disks/*"}]')"
renders "and those can do without" "$propagation" '["None", "None"]' \
  --set-json "$(disks '[{"path": "/mnt/disks/*"}]')" --set plugin.mountPropagation=None
capabilities='plugin.spec.containers[0].securityContext.capabilities.add'
renders "a disk without a quota adds no capability" "$capabilities" '["DAC_OVERRIDE", "FOWNER"]' \
  --set-json "$(disks '[{"path": "/mnt/a", "quota": false}]')"
renders "disks with quotas add one" "$capabilities" '["DAC_OVERRIDE", "FOWNER", "SYS_ADMIN"]' \
  --set-json "$(disks '[{"path": "/mnt/a", "quota": true}, {"path": "/mnt/b", "quota": true}]')"

renders "the scheduler takes feature gates and flags" 'scheduler.spec.containers[0].args[-3:]' \
  '["--feature-gates=A=true", "--feature-gates=B=false", "--v=4"]' \
  --set 'scheduler.featureGates.A=true,scheduler.featureGates.B=false,scheduler.extraArgs={--v=4}'
renders "its back-off stays short if pods would have to sit it out" 'config("berth-scheduler") | test("Backoff")' false \
  --kube-version 1.34.3 --set scheduler.featureGates.SchedulerPopFromBackoffQ=false
refuses "another configuration file for the scheduler" 'that Berth depends on' --set 'scheduler.extraArgs={--config=/a}'

renders "a private registry and its pull secret reach every pod" \
  '[plugin, scheduler, object("Pod"; "berth-test")] | [([.[] | containers.image] | unique), (map(.spec.imagePullSecrets[0].name))]' \
  '[["r.example:5000/berth:7", "r.example:5000/kube-scheduler:v1.30.0"], ["pull", "pull", "pull"]]' \
  --set 'image.registry=r.example:5000,image.tag=7,scheduler.image.registry=r.example:5000,imagePullSecrets[0].name=pull'

renders "a tag that is a number and a registry with a slash make a valid image" 'plugin.spec.containers[0].image' \
  '"r.example/berth:20261226"' --set-json 'image={"registry": "r.example/", "tag": 20261226}'

renders "no container is privileged or can write its root" \
  '[(plugin, scheduler) | containers.securityContext | [.privileged // false, .allowPrivilegeEscalation, .readOnlyRootFilesystem, .capabilities.drop]] | unique' \
  '[[false, false, true, ["ALL"]]]'
renders "the scheduler's pod is not root, and no pod shares the host's namespaces" \
  '[[scheduler | containers.securityContext.runAsNonRoot], [(plugin, scheduler).spec | (.hostPID, .hostNetwork, .hostIPC) // empty]]' '[[true, true], []]'
renders "the plugin cannot evict or change pods" \
  '[object("ClusterRole"; "berth-plugin").rules[] | select(any(.resources[]; startswith("pods"))).verbs[]]' '["get", "list", "watch"]'
renders "the cgroup tree is read-only when no node enforces" cgroup_mount.readOnly true --set 'profiles[0].mode=observe'
renders "it is writable when a node can miss every profile" cgroup_mount.readOnly false \
  --set 'profiles[0].mode=observe,profiles[0].nodeSelector.pool=trial'

renders "the CRD is guarded against pruning" \
  'object("CustomResourceDefinition"; "nodeberths.berth.dev").metadata.annotations | keys' \
  '["argocd.argoproj.io/sync-options", "helm.sh/resource-policy", "kustomize.toolkit.fluxcd.io/prune"]'
renders "the CRD and the admission policy can be left out" \
  '[has_kind("CustomResourceDefinition", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")]' '[false, false, false]' \
  --set crds.install=false,admissionPolicy.enabled=false
renders "two replicas have a disruption budget" '[object("Deployment"; "berth-scheduler").spec.replicas, has_kind("PodDisruptionBudget")]' '[2, true]'
renders "one replica has none, which would block a drain" 'has_kind("PodDisruptionBudget")' false --set scheduler.replicas=1
renders "the scheduler always tolerates the start-up taint" '[scheduler.spec.tolerations[].key]' '["own", "berth.dev/not-ready"]' \
  --set 'scheduler.tolerations[0].key=own'
renders "placement values reach the pods" 'plugin | [.spec.nodeSelector.pool, .spec.priorityClassName, .metadata.labels.a, .metadata.annotations.b]' \
  '["data", "high", "x", "y"]' --set plugin.nodeSelector.pool=data,plugin.priorityClassName=high,plugin.podLabels.a=x,plugin.podAnnotations.b=y
renders "another kubelet folder" '[plugin.spec.volumes[].hostPath.path // empty | select(contains("kubelet"))]' \
  '["/var/lib/kubelet/device-plugins", "/var/lib/k0s/kubelet/pod-resources"]' --set plugin.kubeletDir=/var/lib/k0s/kubelet/
renders "pack turns the in-tree scorer round" 'config("berth-scheduler") | test("type: MostAllocated")' true --set scheduling.strategy=pack
renders "the programs get five keys, and whole numbers stay whole" \
  'config("berth-config") | [[scan("(?m)^[a-zA-Z]+")], test("criticalPriority: 1000000\n")]' \
  '[["load", "profiles", "reports", "resourceTypes", "scheduling"], true]'

sampling='[(config("berth-scheduler") | scan("(?m)^(?:percentageOfNodesToScore|podMaxBackoffSeconds): .*")),
  (config("berth-config") | scan("shortlist: .*")), (scheduler | containers.args[] | select(startswith("--scheduler-")))]'
renders "by default the scheduler samples and Berth chooses the node" "$sampling" \
  '["percentageOfNodesToScore: 1", "podMaxBackoffSeconds: 60", "--scheduler-backoff=1,60"]' --kube-version 1.34.3
renders "an older scheduler keeps its own back-off" "$sampling" '["percentageOfNodesToScore: 1"]' --kube-version 1.33.5
renders "so does an older image in a newer cluster" "$sampling" '["percentageOfNodesToScore: 1"]' \
  --kube-version 1.34.3 --set scheduler.image.tag=v1.33.5
renders "an explicit percentage and shortlist are kept" "$sampling" \
  '["percentageOfNodesToScore: 100", "shortlist: 0", "--scheduler-tries-all-nodes"]' \
  --set scheduler.percentageOfNodesToScore=100,scheduling.shortlist=0
renders "a cluster's own scheduler gets a shortlist to score" 'config("berth-config") | [scan("shortlist: .*")]' \
  '["shortlist: 50"]' --set scheduler.enabled=false
services='any(object("ClusterRole"; "berth-extender").rules[].resources[]; . == "services")'
renders "choosing the node needs the Services" "$services" true
renders "a shortlist does not" "$services" false --set scheduling.shortlist=0

new_keys='config("berth-config") | [scan("preemption|holdForRestart|reserveAfter")]'
renders "by default the configuration has no key that an older program would refuse" "$new_keys" '[]'
all_off=scheduling.preemption=false,scheduling.holdForRestart=0s,scheduling.reserveAfter=0s
renders "other settings for making room reach the programs" "$new_keys" '["holdForRestart", "preemption", "reserveAfter"]' --set $all_off
rights='[object("ClusterRole"; "berth-extender").rules[].resources[] | select(IN("poddisruptionbudgets", "pods/status", "statefulsets"))]'
renders "making room needs three more rights" "$rights" '["poddisruptionbudgets", "pods/status", "statefulsets"]'
renders "it has them also with the values of a release that lacked the keys" "$rights | length" 3 \
  --set scheduling.preemption=null,scheduling.holdForRestart=null,scheduling.reserveAfter=null
renders "sampling needs the right to nominate" "$rights" '["pods/status"]' --set $all_off
all_off+=,scheduler.percentageOfNodesToScore=100
renders "switched off, it needs none" "$rights" '[]' --set $all_off
renders "a profile that evicts needs the budgets" "$rights" '["poddisruptionbudgets"]' --set "$all_off,profiles[0].outsideLoad=evict"

listen='[has_kind("Deployment"), (object("DaemonSet"; "berth-extender").spec.template | containers.args[] | select(test("--listen|client-ca")))]'
renders "a standalone extender listens on loopback" "$listen" '[false, "--listen=127.0.0.1:8888"]' --set scheduler.enabled=false
renders "it leaves loopback only with mutual TLS" "$listen" '[false, "--listen=:8888", "--tls-client-ca=/etc/berth-tls/ca.crt"]' \
  --set scheduler.enabled=false,extender.standalone.tlsSecret=tls

webhook='[has_kind("MutatingWebhookConfiguration", "Service"), any(.[]; .metadata.name == "berth-certificate-only"),
  any(object("ClusterRole"; "berth-extender").rules[].resources[]; . == "mutatingwebhookconfigurations"),
  any(scheduler | containers.args[]; startswith("--webhook"))]'
renders "the webhook is on by default" "$webhook | unique" '[true]'
renders "and with the values of a release that lacked the key" "$webhook | unique" '[true]' --set webhook=null
renders "switched off, it leaves no object and no right" "$webhook | unique" '[false]' --set webhook.enabled=false
renders "it fails open, skips kube-system, and needs no certificate from the chart" \
  '[has_kind("Secret"), (object("MutatingWebhookConfiguration"; "berth-webhook").webhooks
    | map([.failurePolicy, .namespaceSelector.matchExpressions[0].values, .clientConfig.caBundle]) | unique)]' \
  '[false, [["Ignore", ["kube-system"], null]]]'
entries='object("MutatingWebhookConfiguration"; "berth-webhook").webhooks | map(.name | split(".")[0])'
renders "it ignores the label berth.dev/spare" "$entries" '["namespaces", "pods"]' --set 'profiles[0].spare.enabled=false'
renders "unless some profile lends" "$entries" '["namespaces", "pods", "spare"]' --set 'profiles[0].name=a,profiles[1].spare.enabled=true'
renders "lending needs the budgets" "$rights" '["poddisruptionbudgets"]' --set "$all_off,profiles[0].spare.enabled=true"
serves='object("Service"; "berth-webhook").spec as $service | [.[] | .spec.template // empty
  | select(.metadata.labels | contains($service.selector)) | containers.args[] | select(test("webhook-(listen|scheduler)"))]
  + [$service.ports[0].targetPort]'
renders "its Service leads to the scheduler's pods" "$serves" '["--webhook-listen=:10250", "--webhook-scheduler=own", 10250]' \
  --set webhook.port=10250,scheduler.name=own
renders "or to a standalone extender, which names no scheduler" "$serves" '["--webhook-listen=:9473", 9473]' --set scheduler.enabled=false
quotas='any(object("ClusterRole"; "berth-extender").rules[].resources[]; . == "resourcequotas")'
renders "the extender reads no quotas" "$quotas" false
renders "unless slots are charged" "$quotas" true \
  --set-json "$(disks '[{"path": "/mnt/a", "resources": {"berth.dev/disk-iops": {"perSlot": 100}}}]')"

renders "a disk for logical volumes is named by its device, and needs no mount" host_paths '["/var/lib/berth"]' \
  --set-json "$(disks '[{"path": "/dev/md0", "storageClasses": ["lvm"]}]')"
renders "by default the plugin mounts its own folder only" host_paths '["/var/lib/berth"]'
renders "disks are seen through the folder above them, once" host_paths '["/mnt/disks", "/srv", "/var/lib/berth"]' \
  --set-json "$(disks '[{"path": "/mnt/disks/*"}, {"path": "/mnt/disks/a/"}, {"path": "/mnt/disks/x/y"}, {"path": "/srv/d[0-9]/data"}, {"path": "/var/lib/berth"}]')"
renders "but never through a system folder" host_paths '["/data1", "/mnt/a b/scratch", "/var/lib/berth", "/var/lib/kafka"]' \
  --set-json "$(disks '[{"path": "/data1"}, {"path": "/var/lib/kafka"}, {"path": "/mnt/a b/scratch", "folder": true}]')"

renders "monitoring objects carry their own labels and their files" \
  '[object("PodMonitor"; "berth-metrics").metadata.labels.release, object("PrometheusRule"; "berth-alerts").spec.groups[0].name,
    (object("ConfigMap"; "berth-dashboard").data["berth.json"] | fromjson.uid)]' '["stack", "berth", "berth"]' \
  --set monitoring.podMonitor.enabled=true,monitoring.podMonitor.labels.release=stack,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true
renders "the alert on a stale report follows staleAfter" \
  'object("PrometheusRule"; "berth-alerts").spec.groups[0].rules[] | select(.alert == "BerthReportStale").expr | split(" ")[-1]' '"1800"' \
  --set monitoring.alerts.enabled=true,reports.staleAfter=0.5h
renders "a factor may be a percentage" 'config("berth-config") | test("150%")' true --set-json "$(resources '{"cpu": {"overcommit": "150%"}}')"

checksums='[(plugin, scheduler).metadata.annotations["checksum/config"]]'
default_checksums=$(rendered "$checksums")
for change in 'resourceTypes[0].name=example.com/gpu' 'profiles[0].name=all' scheduling.shortlist=0 load.interval=5s reports.heartbeat=1m; do
  renders "$change rolls both workloads" "$checksums - $default_checksums | length" 2 --set "$change"
done
renders "other values do not" "$checksums" "$default_checksums" --set monitoring.alerts.enabled=true

refuses "Kubernetes 1.29" kubeVersion --kube-version 1.29.9
refuses "an unknown key" profile --set profile=data
refuses "an unknown key in a disk" clas --set-json "$(disks '[{"path": "/mnt/a", "clas": "nvme"}]')"
refuses "an unknown strategy" 'strategy.*spread' --set scheduling.strategy=binpack
refuses "an unknown mode" 'mode.*observe' --set 'profiles[0].mode=dry-run'
refuses "an unknown unit" 'unit.*bit/s' --set 'resourceTypes[0].name=example.com/net,resourceTypes[0].unit=Mbps'
refuses "a type without a domain" name --set 'resourceTypes[0].name=network'
refuses "a type in Berth's domain" name --set 'resourceTypes[0].name=berth.dev/gpu'
refuses "a type declared twice" twice --set 'resourceTypes[0].name=a.example/x,resourceTypes[1].name=a.example/x'
refuses "a capacity for an undeclared type" 'Declare it' --set-json "$(resources '{"example.com/network": {"capacity": 1}}')"
refuses "a misspelt size of huge pages" hugepages-2Mi --set-json "$(resources '{"hugepages-2MB": {"capacity": 1}}')"
refuses "burst for CPU" "pod's own limits" --set-json "$(resources '{"cpu": {"burst": 2}}')"
refuses "an overcommit of 0" overcommit --set-json "$(resources '{"cpu": {"overcommit": 0}}')"
refuses "a negative capacity" capacity --set-json "$(resources '{"cpu": {"capacity": "-1"}}')"
refuses "a duration without a unit" interval --set load.interval=3
refuses "a duration that the programs would refuse" heartbeat --set reports.heartbeat=1m30s
refuses "a label that Helm has read as a fraction" version --set-json 'profiles=[{"nodeSelector": {"version": 1.10}}]'
refuses "a device as a disk" 'not its device' --set-json "$(disks '[{"path": "/dev/nvme*"}]')"
refuses "a relative disk path" path --set-json "$(disks '[{"path": "mnt/a"}]')"
refuses "a glob that needs the host's root" 'one by one' --set-json "$(disks '[{"path": "/data*"}]')"
refuses "the root as a disk" 'folder: true' --set-json "$(disks '[{"path": "/"}]')"
refuses "the stock scheduler's name" name --set scheduler.name=default-scheduler
refuses "scratch folders on a device" 'not its device' --set-json "$(disks '[{"path": "/dev/md0", "storageClasses": ["lvm"], "scratch": true}]')"
refuses "a glob of devices" 'one device' --set-json "$(disks '[{"path": "/dev/nvme*", "storageClasses": ["lvm"]}]')"
refuses "one port for two servers" webhook.port --set webhook.port=8888
