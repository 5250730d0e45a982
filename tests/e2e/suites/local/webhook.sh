# shellcheck shell=bash disable=SC2016,SC2154
# Workloads that are changed only by labels, annotations and resources, and the webhook behind that.
# shellcheck source=tests/e2e/lib/workloads.sh
source "$E2E_LIB/workloads.sh"

managed='.metadata.labels["berth.dev/managed"]'

# scheduler_given NAMESPACE [JQ]: to a pod that names none, and that the filter has changed.
scheduler_given() {
  pod trial | jq "del(.spec.schedulerName) | ${2:-.}" |
    kubectl create --namespace "$1" --dry-run=server -f - -o 'jsonpath={.spec.schedulerName}'
}
webhook_answers() { prints berth scheduler_given e2e "$managed = \"true\""; }

test_labels_on_pods_and_namespaces_choose_berth() {
  local namespace
  eventually 20 webhook_answers
  prints default-scheduler scheduler_given e2e
  for namespace in e2e kube-system berth-system; do
    defer kubectl label namespace $namespace berth.dev/managed-
    kubectl label namespace $namespace berth.dev/managed=true >/dev/null
  done
  eventually 10 prints berth scheduler_given e2e
  eventually 10 prints berth scheduler_given berth-system
  prints default-scheduler scheduler_given e2e "$managed = \"false\""
  prints volcano scheduler_given e2e '.spec.schedulerName = "volcano"'
  prints default-scheduler scheduler_given kube-system "$managed = \"true\""
  prints default-scheduler scheduler_given berth-system \
    ".metadata.labels = $(berth_pods scheduler .metadata.labels) | $managed = \"true\""
}

test_the_spare_label_changes_nothing_while_no_profile_lends() {
  eventually 20 webhook_answers
  prints default-scheduler scheduler_given e2e '.metadata.labels["berth.dev/spare"] = "true"'
  pod batch | jq "$managed = \"true\" | .metadata.labels[\"berth.dev/spare\"] = \"true\"" | create
  prints '{"requests":{"cpu":"10m","memory":"16Mi"}}' query '.spec.containers[0].resources' pod batch
  wait_event SpareNotConverted batch
  prints '[]' query '.status.capacity | keys | map(select(test("spare")))' node local
}

test_a_deployment_from_helm_create_is_scheduled_and_limited() {
  local name image
  eventually 20 webhook_answers
  helm create "$TEST_TMP/web" >/dev/null
  # A stand-in for the chart's nginx, which answers its probes.
  image=$(helm template "$TEST_TMP/web" | sed -n 's/.*image: "\(nginx:.*\)"/\1/p')
  start_image 0 root /etc/hostname
  echo ready >"$image_root/tmp/index.html"
  pack_image "$image_root" "docker.io/library/$image" \
    '{"Cmd": ["sh", "-c", "trap exit TERM; httpd -f -p 80 -h /tmp & wait"]}' >"$TEST_TMP/image.tar"
  lab import "$TEST_TMP/image.tar"

  defer helm uninstall web --namespace e2e
  helm install web "$TEST_TMP/web" --namespace e2e --set-json 'podLabels={"berth.dev/managed": "true"}' \
    --set-json 'podAnnotations={"berth.dev/scratch-paths": "/var/cache/nginx"}' \
    --set-json 'resources={"limits": {"berth.dev/numa": 1, "berth.dev/disk": 1, "berth.dev/disk-bandwidth": "7M"}}' >/dev/null
  kubectl rollout status deployment/web --timeout 60s >/dev/null
  name=$(query '.items[0].metadata.name' pods)
  expect_equal "its scheduler" "$(query .spec.schedulerName pod "$name")" berth
  expect_equal "its CPUs" "$(cpus_of "$name")" 0
  eventually 15 prints '7000000 max' disk_limits_of "$name"
  kubectl exec "$name" -- sh -c 'echo page >"$BERTH_DISKS/cached"; test -e /var/cache/nginx/cached'
  prints page on_node 'cat "$1/data/cached"' "$(scratch_folders)"
}

# A Job as its author wrote it, with two emptyDirs that three containers mount, and with two lines added.
job_with_empty_dirs() {
  kubectl create --dry-run=client -o json -f - <<'END'
apiVersion: batch/v1
kind: Job
metadata: {name: sort}
spec:
  template:
    metadata:
      labels: {app: sort, berth.dev/managed: "true"}
      annotations: {berth.dev/scratch-volumes: "input,spill"}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      securityContext: {runAsUser: 1000}
      volumes:
        - {name: input, emptyDir: {sizeLimit: 20Mi}}
        - {name: spill, emptyDir: {sizeLimit: 20Mi}}
        - {name: other, emptyDir: {}}
      initContainers:
        - name: fetch
          image: lab.local/tools:1
          command: [sh, -ec, "echo fetched >/download/rows"]
          volumeMounts: [{name: input, mountPath: /download}]
      containers:
        - name: sort
          image: lab.local/tools:1
          command: [sh, -ec, "cp /in/rows /work/run; touch /other/file; sleep 3600"]
          volumeMounts: [{name: spill, mountPath: /work}, {name: other, mountPath: /other}, {name: input, mountPath: /in}]
        - name: watch
          image: lab.local/tools:1
          command: [sleep, "3600"]
          volumeMounts: [{name: spill, mountPath: /seen, readOnly: true}]
END
}

test_a_jobs_empty_dirs_land_on_the_scratch_disks() {
  local name folder
  eventually 20 webhook_answers
  expect_error 'scratch-volumes: "spil": the pod has no such volume' scheduler_given e2e \
    "$managed = \"true\" | .metadata.annotations[\"berth.dev/scratch-volumes\"] = \"spil\""
  job_with_empty_dirs | create
  eventually 60 prints 1 count_running sort
  name=$(query '.items[0].metadata.name' pods)
  folder=berth-scratch/pod-$(uid_of "$name")/data
  eventually 10 prints fetched kubectl exec "$name" -c watch -- cat /seen/run
  expect_error 'Read-only' kubectl exec "$name" -c watch -- touch /seen/more
  expect_match "its files" "$(on_node 'cd /mnt/disks; ls */$1/rows */$1/run | sort -t / -k 5 | xargs' "$folder")" \
    "^(a/$folder/rows b|b/$folder/rows a)/$folder/run\$"
  prints file on_node 'find /var/lib/kubelet/pods/$1/volumes/*empty-dir -type f -printf %f' "$(uid_of "$name")"
  expect_match explain "$(berth explain "$name" -n e2e)" '/download, /in: +/mnt/disks/.*/seen, /work: +/mnt/disks/'

  kubectl exec "$name" -c sort -- dd if=/dev/zero of=/work/large bs=1M count=50 2>/dev/null
  wait_evicted "$name"
}

# patch_webhook JSON_PATCH: as the extender would.
patch_webhook() {
  lab exec curl --silent --fail-with-body --insecure -X PATCH --data "[$1]" -H 'Content-Type: application/json-patch+json' \
    -H "Authorization: Bearer $(kubectl create token -n berth-system berth-scheduler)" \
    "$(kubectl config view -o jsonpath='{.clusters[0].cluster.server}')/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/berth-webhook"
}

test_the_extender_can_change_only_its_certificate() {
  local change
  for change in \
    '{"op": "replace", "path": "/webhooks/1/rules/0/resources", "value": ["secrets"]}' \
    '{"op": "replace", "path": "/webhooks/0/clientConfig/service/name", "value": "other"}' \
    '{"op": "replace", "path": "/webhooks/0/clientConfig", "value": {"url": "https://127.0.0.1:1"}}' \
    '{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Fail"}' \
    '{"op": "remove", "path": "/webhooks/0/matchConditions"}' \
    '{"op": "remove", "path": "/webhooks/1"}'; do
    expect_error 'nothing of a webhook but its caBundle' patch_webhook "$change"
  done
  expect_error 'not change the metadata' patch_webhook '{"op": "add", "path": "/metadata/finalizers", "value": ["example.com/keep"]}'
  expect_error '^no' lab exec kubectl auth can-i -A patch mutatingwebhookconfigurations/other --as system:serviceaccount:berth-system:berth-scheduler
  # It puts a lost certificate back.
  patch_webhook '{"op": "remove", "path": "/webhooks/1/clientConfig/caBundle"}' >/dev/null
  eventually 10 prints true query 'all(.webhooks[]; .clientConfig.caBundle)' mutatingwebhookconfiguration berth-webhook
  eventually 10 webhook_answers
}

test_pods_are_created_unchanged_while_the_webhook_is_down() {
  local extender
  extender=$(container_id "$(berth_pods scheduler .metadata.name)" extender)
  defer signal_container CONT "$extender"
  signal_container STOP "$extender"
  job_with_empty_dirs | jq '.spec.template | {apiVersion: "v1", kind: "Pod"} + . | .metadata.name = "sort"' | create
  expect_equal "its scheduler" "$(query .spec.schedulerName pod sort)" default-scheduler
  wait_running sort
  expect_match explain "$(berth explain sort -n e2e)" "Warning: .* webhook has not handled the pod"
  wait_event ScratchVolumeNotReplaced sort

  # The next process has a key of its own.
  signal_container KILL "$extender"
  eventually 60 webhook_answers
}
