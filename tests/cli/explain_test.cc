#include "cli/explain/explain.h"

#include "absl/strings/str_replace.h"
#include "tests/cli/objects.h"

namespace berth::cli {
namespace {

using testing::HasSubstr;

std::string ExplainP(const std::string& yaml, std::optional<kube::WallTime> now = std::nullopt) {
  const ClusterSnapshot cluster = ClusterOf(yaml, {}, now);
  return Explain(cluster, FindPod(cluster, "", "p").value());
}

TEST(Explain, AWaitingPodGetsNumbersAndAChangeThatFits) {
  const struct {
    NodeText node;
    PodText pod;
    std::string text;
  } cases[] = {
      {{.cpus = 3},
       {.limits = "cpu: 4, berth.dev/numa: 1"},
       "  needs 4 cpu on one NUMA node; n has 3 + 3\n    ask for cpu: 3\n     or for "
       "berth.dev/numa: 2\n"},
      {{.external = "2500m"},
       {.limits = "cpu: 7"},
       "needs 7 cpu; n has 5.5 (outside load takes 2.5)\n    ask for cpu: 5500m\n"},
      {{}, {.limits = "cpu: 10, memory: 40Gi"}, "ask for cpu: 8 and memory: 32Gi\n"},
      {{},
       {.limits = "berth.dev/disk: 1, berth.dev/disk-bandwidth: 1800M"},
       "on one disk; n has 1 GB/s + 1 GB/s\n    ask for berth.dev/disk: 2\n     or for "
       "berth.dev/disk-bandwidth: 1G\n"},
      {{}, {.limits = "berth.dev/disk-bandwidth: 1M"}, "ask for berth.dev/disk: 1\n"},
      {{},
       {.limits = "berth.dev/numa: 3"},
       "needs 3 NUMA nodes; n has 2\n    ask for berth.dev/numa: 2\n"},
      {{},
       {.limits = "berth.dev/disk: 1", .metadata = "annotations: {berth.dev/disk-class: tape}"},
       "ask for any disk, without berth.dev/disk-class"},
      {{.status = "mode: observe"},
       {.limits = "berth.dev/numa: 1"},
       "Nearest misses:\n  n: in Berth's observe mode\n"},
      {{}, {.limits = "berth.dev/numa: 0"}, "No node can take it: "},
      {{}, {.limits = "berth.dev/numa: 1"}, "set schedulerName: berth"},
      {{},
       {.status = "phase: Failed, reason: Rejected, message: why"},
       "room.\nFailed: Rejected: why\n"},
      {{.status = "pluginStopping: true"},
       {.limits = "berth.dev/disk: 5"},
       "n had a Berth plugin that is stopping or restarting"},
      {{},
       {.limits = "berth.dev/disk-bandwidth: 200"},
       "No node can take it: berth.dev/disk-bandwidth: 200 is only 200 B/s"},
      {{},
       {.limits = "berth.dev/disk: 1, berth.dev/disk-bandwidth: 200", .spec = "nodeName: n"},
       "(did you mean 200M?)"},
      {{}, {.metadata = "annotations: {berth.dev/numa: '1'}"}, "Warning: Berth ignores"},
      {{},
       {.metadata = "annotations: {berth.dev/numa: '1'}", .spec = "nodeName: n"},
       "Warning: Berth ignores"},
      {{}, {.spec = "nodeSelector: {a: b}"}, "1 node(s) did not match"},
      {{}, {.spec = "schedulerName: berht"}, "check that the scheduler \"berht\" is running"},
      {{},
       {.spec = "schedulingGates: [{name: x}]"},
       "only the scheduler evaluates: scheduling gates"},
      {{},
       {.status = R"(conditions: [{type: PodScheduled, message: "no\e[2J\u009b2J"}])"},
       "last said: no?[2J?2J\n"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT(ExplainP(row.node.Yaml() + row.pod.Yaml()), HasSubstr(row.text));
  }
}

TEST(Explain, TheNearestOfManyMissesComeFirst) {
  std::string yaml = PodText{.limits = "cpu: 20"}.Yaml();
  for (int cpus = 1; cpus < 10; ++cpus) yaml += NodeText{fmt::format("n{}", cpus), cpus}.Yaml();
  EXPECT_THAT(ExplainP(yaml), HasSubstr("Nearest misses:\n"
                                        "  needs 20 cpu; n9 has 18\n    ask for cpu: 18\n"
                                        "  needs 20 cpu; n8 has 16\n    ask for cpu: 16\n"
                                        "  needs 20 cpu; n7 has 14\n    ask for cpu: 14\n"));
}

TEST(Explain, ARunningPodGetsItsPlaceAndWhetherThatIsEnforced) {
  const std::string pod =
      PodText{
          .limits = "cpu: 1, berth.dev/numa: 1, berth.dev/disk: 1, berth.dev/disk-bandwidth: 200M",
          .metadata =
              R"(uid: u, annotations: {berth.dev/placement: '{"numaNodes":[1],"disks":["b"]}'})",
          .spec = "nodeName: n",
          .status = "phase: Running"}
          .Yaml();
  const std::pair<const char*, const char*> cases[] = {
      {"",
       "NUMA nodes:      1 (CPUs 4-7; memory bound too)\n"
       "/berth/disk0:    /mnt/b, local to its NUMA node\n"
       "Limit:           200 MB/s on /mnt/b, for reads and for writes\n"
       "Pin and limits:  in force, as of the node's report\n"
       "Placed by:       the extender\n"},
      {"numaRefusal: no cpusets", "not in force: no cpusets"},
      {"conditions: [{type: DiskLimits, status: 'False', message: direct only}]", "direct only"},
      {"mode: schedule", "not in force: the node's mode is schedule"},
      {"unenforced: {u: cpuset is read-only}", "not in force: cpuset is read-only"},
      {"diskLimits: false", "Limit:         none: the node's profile has diskLimits: false\nPin: "},
      {"pluginStopping: true", "unknown: the node's plugin is stopping"},
      {"placements: {u: {numaNodes: [0], disks: [b]}}", "/mnt/b, on another NUMA node"},
  };
  for (const auto& [status, text] : cases) {
    EXPECT_THAT(ExplainP(NodeText{.status = status}.Yaml() + pod), HasSubstr(text));
  }
  EXPECT_THAT(ExplainP(NodeText().Yaml() + pod, kube::ParseTime("2020-01-01T00:07:00Z")),
              HasSubstr("unknown: the node's report is 7m old"));

  // What the plugin reads from the kernel outweighs its report.
  const ClusterSnapshot cluster =
      ClusterOf(NodeText{.status = "unenforced: {u: earlier}"}.Yaml() + pod);
  const std::pair<NodeUsage, const char*> measurements[] = {
      {{0, {{.uid = "u"}}}, "limits:  in force\n"},
      {{0, {{.uid = "u", .not_in_force = "io.max is empty"}}}, "not in force: io.max is empty"},
      {{}, "not in force: the node's plugin finds no cgroup"}};
  for (const auto& [measured, text] : measurements)
    EXPECT_THAT(Explain(cluster, 0, &measured), HasSubstr(text));
}

TEST(Explain, ABoundPodGetsWhatIsWrongWithIt) {
  const std::string text = ExplainP(NodeText().Yaml() + R"(
---
kind: Pod
metadata: {name: p, annotations: {berth.dev/scratch-paths: /spill}}
spec:
  nodeName: n
  containers:
    - name: c
      resources: {limits: {cpu: 5, berth.dev/numa: 1, berth.dev/disk: 1}}
      volumeMounts: [{name: v, mountPath: /spill}]
status:
  containerStatuses: [{name: c, state: {waiting: {message: "the pod's scratch disk at /mnt/a is gone"}}}])");
  for (const char* part : {"\n/spill: ", "Overbooked: NUMA node 0 is overbooked by 1 cpu",
                           "ScratchMountCollision: the pod's own mount at \"/spill\"",
                           "ScratchUnavailable: container c waits: the pod's scratch disk"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Explain, ANameInTwoNamespacesNeedsOne) {
  const ClusterSnapshot cluster =
      ClusterOf(PodText().Yaml() + PodText{.metadata = "namespace: x"}.Yaml());
  EXPECT_EQ(Message(FindPod(cluster, "", "p").status()), "choose one of default/p, x/p with -n");
  EXPECT_EQ(FindPod(cluster, "x", "p").value(), 1U);
  EXPECT_EQ(Message(FindPod(cluster, "y", "p").status()), "no pod is named y/p");
}

// A node whose disk a has these further members and holds the volume of the claim `data`.
std::string NodeWithVolume(const std::string& disk) {
  return absl::StrReplaceAll(NodeText{.status = "volumes: {pv: a}"}.Yaml(),
                             {{"path: /mnt/a,", "path: /mnt/a, " + disk + ","},
                              {"pods: 110,", "pods: 110, berth.dev/disk-space: 200Gi,"},
                              {"{berth.dev/disk: {",
                               "{berth.dev/disk-space: {physical: 100Gi}, berth.dev/disk: {"}}) +
         R"(
---
{kind: PersistentVolume, metadata: {name: pv}, spec: {local: {path: /mnt/a/v}, claimRef: {namespace: default, name: data}}}
---
{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: pv}})";
}

TEST(Explain, APodCanReturnToItsVolumeOnADiskThatIsFull) {
  EXPECT_THAT(
      ExplainP(NodeWithVolume("healthy: false, reason: full") +
               PodText{.limits = "berth.dev/disk-bandwidth: 5M",
                       .spec = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"}
                   .Yaml()),
      HasSubstr("It fits 1 of 1 nodes"));
}

TEST(Explain, NoPodIsPreemptedForSpaceThatAVolumeHolds) {
  const auto answer = [](const std::string& space) {
    return ExplainP(NodeWithVolume("class: own, holds: {volume/pv: 70Gi}") +
                    PodText{.name = "low",
                            .limits = "berth.dev/disk: 1, berth.dev/disk-space: 20Gi",
                            .metadata = R"(annotations: {berth.dev/placement: '{"disks":["a"]}'})",
                            .spec = "nodeName: n"}
                        .Yaml() +
                    PodText{.limits = "berth.dev/disk: 1, berth.dev/disk-space: " + space,
                            .metadata = "annotations: {berth.dev/disk-class: own}",
                            .spec = "priority: 9"}
                        .Yaml());
  };
  EXPECT_THAT(answer("30Gi"), HasSubstr("It would preempt these pods"));
  EXPECT_THAT(answer("31Gi"), HasSubstr("It can preempt nothing"));
}

}  // namespace
}  // namespace berth::cli
