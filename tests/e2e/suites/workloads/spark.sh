# shellcheck shell=bash disable=SC2016,SC2154
# manifests/examples/spark.yaml and spark-pod-template.yaml, with real Spark.
# shellcheck source=tests/e2e/lib/workloads.sh
source "$E2E_LIB/workloads.sh"
# shellcheck source=tests/e2e/lib/spare.sh
source "$E2E_LIB/spare.sh"

# Spark's shuffle and spill files, on the scratch disks and on the disk that holds the kubelet's
# folder, the images and every container's own files.
shuffle_files() {
  on_node 'find /mnt/disks /run/lab/system -type f -path "*/blockmgr-*" 2>&- || true'
}

# has_ended SELECTOR
has_ended() {
  shuffle_files >>"$TEST_TMP/seen"
  [[ $(query '.items[].status.phase' pods -l "$1") =~ Succeeded|Failed ]]
}

prefix=$cache/workloads/spark
spark=$(realpath "$prefix"/lib/python3*/site-packages/pyspark | head -n 1)

start_spark_image() {
  start_image 185 spark "$spark"/{bin,jars} "$prefix"/lib/{jvm,libz.so*,libgcc_s.so*,libstdc++.so*}
  add_libraries "$image_root" "$prefix"/lib/jvm/{bin/java,lib/server/libjvm.so}
  mkdir "$image_root/opt"
  ln -s "$spark" "$image_root/opt/spark"
}

expect_spills_on_both_scratch_disks() {
  note "files seen:$(sort -u "$TEST_TMP/seen" | cut -d / -f 1-4 | uniq -c | tr -s ' \n' ' ')"
  grep -q /temp_local_ "$TEST_TMP/seen" || fail "no spill file was seen"
  expect_equal "the disks that held its files" "$(cut -d / -f 1-5 "$TEST_TMP/seen" | sort -u | xargs)" \
    "/mnt/disks/a/berth-scratch /mnt/disks/b/berth-scratch"
  sweep
  eventually 30 prints "" scratch_folders
}

test_spark_spills_to_both_scratch_disks_and_not_to_the_boot_disk() {
  local log
  start_spark_image
  import_image spark PATH=/usr/bin "JAVA_HOME=$prefix/lib/jvm" SPARK_HOME=/opt/spark

  example spark | create
  eventually 600 has_ended job-name=shuffle
  log=$(output_of "$(query '.items[0].metadata.name' pods -l job-name=shuffle)")
  expect_match "the query's answer" "$(grep -x '[0-9]*' <<<"$log")" '^3000000$'
  expect_spills_on_both_scratch_disks
}

# run_shuffle EXECUTOR_CPU [SPARK_SUBMIT_ARG]...: runs Shuffle.java on Spark's own Kubernetes backend,
# with two executors, and checks its answer.
run_shuffle() {
  local here=$ROOT/tests/e2e/suites/workloads log
  start_spark_image
  "$prefix/lib/jvm/bin/javac" -proc:none -cp "$spark/jars/*" -d "$TEST_TMP/classes" "$here/Shuffle.java"
  "$prefix/lib/jvm/bin/jar" --create --file "$image_root/opt/shuffle.jar" -C "$TEST_TMP/classes" .
  install "$here/spark-entry-point" "$image_root/opt"
  pack_image "$image_root" lab.local/spark-backend:1 "$(jq -n --arg java "$prefix/lib/jvm" '{User: "185", WorkingDir: "/tmp",
    Entrypoint: ["/opt/spark-entry-point"], Env: ["PATH=/usr/bin", "JAVA_HOME=\($java)", "SPARK_HOME=/opt/spark"]}')" >"$TEST_TMP/image.tar"
  lab import "$TEST_TMP/image.tar"
  defer kubectl delete serviceaccount,rolebinding spark
  kubectl create serviceaccount spark
  kubectl create rolebinding spark --clusterrole edit --serviceaccount e2e:spark

  lab exec env "JAVA_HOME=$prefix/lib/jvm" "SPARK_HOME=$spark" "HOME=$TEST_TMP" "$spark/bin/spark-submit" \
    --master "k8s://$(kubectl config view -o jsonpath='{.clusters[0].cluster.server}')" --deploy-mode cluster \
    --class Shuffle --name shuffle --driver-memory 600m --executor-memory 600m --num-executors 2 \
    --conf "spark.kubernetes.executor.podTemplateFile=$ROOT/manifests/examples/spark-pod-template.yaml" \
    --conf spark.kubernetes.container.image=lab.local/spark-backend:1 --conf spark.kubernetes.namespace=e2e \
    --conf spark.kubernetes.authenticate.driver.serviceAccountName=spark \
    --conf "spark.kubernetes.driver.master=https://$(query .spec.clusterIP service -n default kubernetes)" \
    --conf spark.kubernetes.driver.request.cores=200m --conf "spark.kubernetes.executor.request.cores=$1" \
    --conf spark.kubernetes.executor.deleteOnTermination=false --conf spark.sql.shuffle.partitions=8 \
    --conf spark.kubernetes.submission.waitAppCompletion=false "${@:2}" local:///opt/shuffle.jar
  eventually 600 has_ended spark-role=driver
  log=$(output_of "$(query '.items[0].metadata.name' pods -l spark-role=driver)")
  expect_match "the query's answer" "$(grep -x '[0-9]*' <<<"$log")" '^4000000$'
  expect_equal "the executors' schedulers" "$(query '[.items[].spec.schedulerName]' pods -l spark-role=executor)" '["berth","berth"]'
}

test_sparks_own_backend_spills_to_scratch_disks_with_a_pod_template_alone() {
  run_shuffle 200m
  expect_spills_on_both_scratch_disks
}

test_labelled_executors_run_on_what_a_service_leaves_idle() {
  use_profile lending
  # It leaves only what the driver requests.
  pod service cpu="$(($(unrequested_cpu) - 200))m" | create
  wait_running service
  run_shuffle 600m --conf spark.kubernetes.executor.label.berth.dev/spare=true
  expect_equal "the executors' classes and CPU" \
    "$(query '[.items[] | .status.qosClass, .spec.containers[0].resources.limits["berth.dev/spare-cpu"]]' pods -l spark-role=executor)" \
    '["BestEffort","600","BestEffort","600"]'
  expect_spills_on_both_scratch_disks
}
