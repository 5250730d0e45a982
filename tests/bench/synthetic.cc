#include "tests/bench/synthetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "core/text.h"

namespace berth::bench {
namespace {

constexpr int kDisks = 4;

int NumaCount(int node) { return 2 << (node % 3); }
std::string DiskId(int node, int disk) { return fmt::format("wwn-0x5000c500{:07x}{}", node, disk); }

// Scatters consecutive numbers.
unsigned Mix(int number) { return static_cast<unsigned>(number) * 2654435761U >> 8; }

std::string Repeated(int count, const std::function<std::string(int)>& item) {
  std::vector<std::string> items;
  items.reserve(count);
  for (int i = 0; i < count; ++i) items.push_back(item(i));
  return Join(items, ",");
}

kube::FakeObject PodOfSize(int pod, int millicores, int kibibytes,
                           const std::string& container_members) {
  return {.name = fmt::format("pod-{:07}", pod),
          .ns = "default",
          .uid = fmt::format("{:08x}-5d2c-4b7e-9a41-{:012x}", Mix(pod), pod),
          .spec = fmt::format(
              R"("containers":[{{"name":"app","image":"lab.local/tools:1","resources":{{)"
              R"("requests":{{"cpu":"{}m","memory":"{}Ki"}},"limits":{{"berth.dev/numa":"1",)"
              R"("berth.dev/disk":"1","berth.dev/disk-bandwidth":"20M"}}}}{}}}])",
              millicores, kibibytes, container_members)};
}

}  // namespace

std::string NodeName(int node) { return fmt::format("worker-{:05}.rack.internal", node); }

int NodeNumber(const std::string& name) { return std::stoi(name.substr(name.find('-') + 1)); }
int ZoneOf(int node) { return static_cast<int>(Mix(node) % kZones); }

kube::FakeObject MakeNode(int node) {
  const std::string amounts =
      fmt::format(R"({{"cpu":"{}","memory":"256Gi","pods":"110","berth.dev/numa":"{}",)"
                  R"("berth.dev/disk":"128","berth.dev/disk-bandwidth":"4G"}})",
                  kCoresPerNode, 256 * NumaCount(node));
  return {.name = NodeName(node),
          .metadata = fmt::format(R"("labels":{{"kubernetes.io/hostname":"{}",)"
                                  R"("topology.kubernetes.io/zone":"zone-{}"}})",
                                  NodeName(node), ZoneOf(node)),
          .status = fmt::format(R"("capacity":{0},"allocatable":{0})", amounts)};
}

kube::FakeObject MakeReport(int node, bool lopsided) {
  const int count = NumaCount(node);
  const auto numa = [&](int id) {
    const int cores = node != 0 && !lopsided ? kCoresPerNode / count : id == 0 ? 40 : 24;
    return fmt::format(
        R"({{"id":{},"cpus":"{}-{}","distances":[{}],"resources":{{)"
        R"("cpu":{{"physical":"{}","external":"{}m"}},"memory":{{"physical":"{}Gi"}},)"
        R"("berth.dev/numa":{{"physical":"256"}}}}}})",
        id, id * cores, id * cores + cores - 1,
        Repeated(count, [id](int other) { return other == id ? "10" : "21"; }), cores,
        Mix(node + id) % 100, 256 / count);
  };
  const auto disk = [&](int id) {
    return fmt::format(
        R"({{"id":"{}","path":"/mnt/disks/{}","class":"nvme","numaNodes":[{}],"healthy":true,)"
        R"("resources":{{"berth.dev/disk":{{"physical":"32"}},"berth.dev/disk-iops":)"
        R"({{"physical":"50k"}},"berth.dev/disk-space":{{"physical":"1Ti"}},)"
        R"("berth.dev/disk-bandwidth":{{"physical":"1G","external":"{}M"}}}}}})",
        DiskId(node, id), id, id * count / kDisks, Mix(node - id) % 50);
  };
  return {.name = NodeName(node),
          .status = fmt::format(R"("resources":{{"cpu":{{"physical":"{}","external":"{}m"}},)"
                                R"("memory":{{"physical":"256Gi","external":"2Gi"}}}},)"
                                R"("numaNodes":[{}],"disks":[{}])",
                                kCoresPerNode, Mix(node) % 400, Repeated(count, numa),
                                Repeated(kDisks, disk))};
}

kube::FakeObject MakePod(int pod, int millicores) {
  return PodOfSize(pod, millicores, (1 << 20) + pod, "");
}

int UsualMillicores(int pod) { return 1000 + 100 * static_cast<int>(Mix(pod) % 51); }

kube::FakeObject MakePodOfKind(std::string_view kind, int pod) {
  if (std::ranges::count(kPodKinds, kind) == 0)
    throw std::runtime_error(fmt::format("there is no kind of pod called {}", kind));
  const int workload = pod / kReplicas;
  const bool is_bare = kind == "bare" || kind == "node_affinity";
  const int like = is_bare ? pod : workload;
  kube::FakeObject object = PodOfSize(pod, UsualMillicores(like), (1 << 20) + like, "");
  if (!is_bare) {
    object.metadata = fmt::format(
        R"("labels":{{"app":"app-{0}"}},"ownerReferences":[{{"controller":true,"name":"app-{0}",)"
        R"("uid":"uid-{0}",{1}}}])",
        workload,
        kind == "job" ? R"("apiVersion":"batch/v1","kind":"Job")"
                      : R"("apiVersion":"apps/v1","kind":"ReplicaSet")");
  }
  const std::string replicas =
      fmt::format(R"("labelSelector":{{"matchLabels":{{"app":"app-{}"}}}})", workload);
  if (kind == "job") object.spec += R"(,"restartPolicy":"Never")";
  if (kind == "node_affinity") {
    object.spec += fmt::format(
        R"(,"affinity":{{"nodeAffinity":{{"preferredDuringSchedulingIgnoredDuringExecution":[)"
        R"({{"weight":50,"preference":{{"matchExpressions":[{{"operator":"In",)"
        R"("key":"topology.kubernetes.io/zone","values":["zone-{}"]}}]}}}}]}}}})",
        kPreferredZone);
  }
  if (kind == "anti_affinity") {
    object.spec += fmt::format(
        R"(,"affinity":{{"podAntiAffinity":{{"preferredDuringSchedulingIgnoredDuringExecution":[)"
        R"({{"weight":100,"podAffinityTerm":{{"topologyKey":"kubernetes.io/hostname",{}}}}}]}}}})",
        replicas);
  }
  if (kind == "soft_spread") {
    object.spec += fmt::format(
        R"(,"topologySpreadConstraints":[{{"whenUnsatisfiable":"ScheduleAnyway","maxSkew":1,)"
        R"("topologyKey":"topology.kubernetes.io/zone",{}}}])",
        replicas);
  }
  return object;
}

kube::FakeObject MakeResident(int pod, int node) {
  static const std::string variables = Repeated(12, [](int i) {
    return fmt::format(R"({{"name":"SETTING_NUMBER_{}","value":"some ordinary value"}})", i);
  });
  static const std::string fields = Repeated(
      60, [](int i) { return fmt::format(R"("f:field{}":{{".":{{}},"f:name":{{}}}})", i); });
  static const std::string conditions = Repeated(5, [](int i) {
    return fmt::format(R"({{"type":"Condition{}","status":"True","lastProbeTime":null,)"
                       R"("lastTransitionTime":"2026-01-01T00:00:00Z"}})",
                       i);
  });
  const int kind = static_cast<int>(Mix(pod) % 5000);
  kube::FakeObject object =
      PodOfSize(pod, 100 + kind % 10 * 100, (1 << 20) + kind, R"(,"env":[)" + variables + "]");
  object.node = NodeName(node);
  object.annotations["berth.dev/placement"] =
      fmt::format(R"({{"numaNodes":[{}],"disks":["{}"]}})", Mix(pod + 1) / 16 % NumaCount(node),
                  DiskId(node, static_cast<int>(Mix(pod + 2) / 256 % kDisks)));
  object.metadata = fmt::format(
      R"("labels":{{"app":"kind-{}"}},"managedFields":[{{"manager":"m","fieldsV1":{{{}}}}}])", kind,
      fields);
  object.status = fmt::format(
      R"("phase":"Running","conditions":[{}],"containerStatuses":[{{"name":"app","ready":true,)"
      R"("containerID":"containerd://{:064x}","imageID":"sha256:{:064x}"}}])",
      conditions, pod, kind);
  return object;
}

}  // namespace berth::bench
