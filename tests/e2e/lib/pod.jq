# Builds pods from the KEY=VALUE words that `pod` in objects.sh describes.
def settings($prefix): with_entries(select(.key | startswith($prefix)) | .key |= ltrimstr($prefix));
def present: with_entries(select(.value != null));
def idle: "trap exit TERM; sleep 3600 & wait";

def pods($name; $words):
  ($words | map(capture("^(?<key>[^=]+)=(?<value>(.|\n)*)$")) | from_entries) as $o
  | ($o.on // "local") as $on
  | (if $o.count then "\($name)-\(range($o.count | tonumber))" else $name end)
  | {
      apiVersion: "v1",
      kind: "Pod",
      metadata: {name: ., labels: {app: $name}, annotations: ($o | settings("@") | with_entries(.key |= "berth.dev/\(.)"))},
      spec: ({
        schedulerName: ($o.scheduler // "berth"),
        nodeName: $o.nodeName,
        priorityClassName: $o.priority,
        restartPolicy: ($o.restart // "Never"),
        automountServiceAccountToken: false,
        enableServiceLinks: false,
        securityContext: {runAsUser: 1000, runAsGroup: 1000},
        volumes: [$o.claim // empty | {name: "data", persistentVolumeClaim: {claimName: .}}],
        containers: [{
          name: "main",
          image: "lab.local/tools:1",
          command: ["sh", "-ec", $o.run // ([$o.first // empty, idle] | join("\n"))],
          volumeMounts: [$o.claim // empty | {name: "data", mountPath: "/data"}],
          resources: {
            requests: {cpu: ($o.cpu // "10m"), memory: ($o.memory // "16Mi")},
            limits: (({
              "berth.dev/numa": $o.numa,
              "berth.dev/disk": $o.disk,
              "berth.dev/disk-bandwidth": $o.bandwidth,
              "berth.dev/disk-iops": $o.iops,
              "berth.dev/disk-space": $o.space
            } | present) + ($o | settings("+")))
          }
        }]
      } + if $on == "fake"
          # With no kubelet to confirm a deletion, only a grace period of 0 ends the pod.
          then {nodeSelector: {"e2e/fake": "true"}, tolerations: [{operator: "Exists"}], terminationGracePeriodSeconds: ($o.grace // 0 | tonumber)}
          else {nodeSelector: {"kubernetes.io/hostname": $on}, terminationGracePeriodSeconds: ($o.grace // 1 | tonumber)} end
      | present)
    };
