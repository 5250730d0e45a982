# An account of the cluster that shares no code with Berth. Its input is every watch event of pods
# and NodeBerths, in any order. It ignores outside load, so use it where load only scores.
include "quantity";

def requests: (.metadata.annotations | .["berth.dev/numa-count"] // (if .["berth.dev/near"] then 1 else 0 end) | tonumber) as $pinned
  | [.spec.containers[].resources.requests // {} | to_entries[]] | group_by(.key)
  | map({key: .[0].key, value: (map(.value | amount) | add)}) | from_entries
  | .["berth.dev/numa"] //= $pinned;
def priority: .spec.priority // 0;
def is_victim: .metadata.deletionTimestamp and any(.status.conditions[]?;
  .type == "DisruptionTarget" and (.reason | IN("PreemptionByScheduler", "EvictionByEvictionAPI")));
def holds_room: .spec.nodeName and (.status.phase | IN("Succeeded", "Failed") | not);
def restarts: [.status.containerStatuses[]?.restartCount] | add // 0;
def count($resource): .[$resource] // 0;

# What the requests cost each of the NUMA nodes or disks that they are spread over.
def share($slots; $names): count($slots) as $n
  | with_entries(select(.key | IN($names[])) | .value /= $n) + {($slots): 1};
def numa_share: share("berth.dev/numa"; ["cpu", "memory"]);
def disk_share: share("berth.dev/disk"; ["berth.dev/disk-bandwidth", "berth.dev/disk-iops", "berth.dev/disk-space"]);

# A bound pod as {pool: {resource: amount}}.
def charges:
  (.metadata.annotations["berth.dev/placement"] // "{}" | fromjson) as $placement
  | .spec.nodeName as $node | requests
  | [{key: "\($node) numa \($placement | .numaNodes[]?, .possibleNumaNodes[]?.id)", value: numa_share},
     {key: "\($node) disk \($placement.disks[]?)", value: disk_share}] | from_entries;

def capacities: .resources | map_values(
  [(.physical | amount) * (.overcommit // 1), (.offered // infinite | amount)] | min);

# The state's room, as {pool: {resource: amount}}.
def room:
  ([.reports | to_entries[] | .key as $node | .value
    | (.numaNodes[]? | {key: "\($node) numa \(.id)", value: capacities}),
      (.disks[]? | select(.healthy and .scratch != false) | {key: "\($node) disk \(.id)", value: capacities})
   ] | from_entries) as $capacity
  | reduce (.charges[] | to_entries[] | .key as $pool | .value | to_entries[] | [$pool, .key, .value]) as [$pool, $resource, $amount]
      ($capacity; if .[$pool][$resource] then .[$pool][$resource] -= $amount else . end);

def fits($share): . as $room | all($share | to_entries[]; ($room[.key] // infinite) >= .value - 1e-6);

# A victim has served its purpose once a pod of higher priority is bound to its node, and that leaves
# no room for the victim. If another pod has ended meanwhile, the room may be that pod's.
def acquit_victims($pod): room as $room | .departures as $departures
  | .victims |= with_entries(select(.value
      | .node == $pod.spec.nodeName and .priority < ($pod | priority)
        and (.departures != $departures or any(.charges | to_entries[]; .value as $share | $room[.key] | fits($share) | not))
      | not));

def apply($type; $pod): $pod.metadata as {$uid, $name}
  | if .charges[$uid] and ($pod | is_victim) and (.evicted[$uid] | not)
    then .evicted[$uid] = true
      | .victims[$uid] = {$name, node: $pod.spec.nodeName, priority: ($pod | priority), charges: .charges[$uid], departures}
    else . end
  | if $type == "DELETED" or ($pod | holds_room | not)
    then (if .charges[$uid] and (.evicted[$uid] | not) then .departures += 1 else . end) | del(.charges[$uid])
    elif .charges[$uid] then .
    else room as $room | ($pod | charges) as $charges
      | .binds += 1
      | .violations += [$charges | to_entries[] | . as {$key, $value}
          | select($room[$key] == null or ($room[$key] | fits($value) | not))
          | "\($name) was bound beyond the room of \($key): \($room[$key])"]
      | .charges[$uid] = $charges
      | acquit_victims($pod)
    end
  | if .pods[$uid].status.phase == "Running" and $pod.metadata.deletionTimestamp == null and $type != "DELETED"
       and ($pod.status.phase == "Failed" or ($pod | restarts) > (.pods[$uid] | restarts))
    then .violations += ["\($name) was running, and then stopped"] else . end
  | if $type == "DELETED" then del(.pods[$uid]) else .pods[$uid] = $pod end;

# A pod with berth.dev/near is charged beside each device that it can get, until its node says which.
def follow_devices($report):
  reduce ($report.status.placements // {} | to_entries[]) as {$key, $value} (.;
    if .charges[$key] and .pods[$key].metadata.annotations["berth.dev/near"]
    then .charges[$key] = (.pods[$key] | .metadata.annotations["berth.dev/placement"] = ($value | tojson) | charges)
    else . end);

# etcd numbers all writes in one sequence, so resource versions order events of both kinds.
def replay: reduce (map(select(.type != "ERROR")) | unique_by(.object.metadata.resourceVersion | tonumber))[] as {$type, $object}
  ({reports: {}, pods: {}, charges: {}, victims: {}, evicted: {}, violations: [], binds: 0, departures: 0};
   if $object.kind == "Pod" then apply($type; $object)
   elif $type == "DELETED" then del(.reports[$object.metadata.name])
   else .reports[$object.metadata.name] = $object.status | follow_devices($object) end);

# The nodes on which a waiting pod would fit the state's room.
def nodes_with_room($pod): room as $room | ($pod | requests) as $requests
  | ($pod.spec.nodeSelector["kubernetes.io/hostname"] // (.reports | keys[] | select(startswith("fake-")))) as $node
  | def enough($kind; share): ($requests | count("berth.dev/\($kind)")) as $n
      | $n == 0 or ([$room | to_entries[] | select(.key | startswith("\($node) \($kind) ")).value
                     | select(fits($requests | share))] | length) >= $n;
    select(enough("numa"; numa_share) and enough("disk"; disk_share)) | $node;

def without_priorities_below($least): .pods as $pods
  | .charges |= with_entries(select($pods[.key] | priority >= $least));

def waiting_needlessly: (.pods[] | select(.spec.nodeName == null)) as $pod
  | "\($pod.metadata.name) waits although " + first(
      "it fits \(nodes_with_room($pod))",
      (select($pod.spec.preemptionPolicy != "Never") | without_priorities_below($pod | priority)
        | "evicting lower priorities would let it run on \(nodes_with_room($pod))"));

def violations: replay
  | (.violations | unique[]), waiting_needlessly, "\(.victims[].name) was evicted in vain",
    (select(.binds == 0) | "no bind was recorded");
