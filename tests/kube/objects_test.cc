#include <gtest/gtest.h>

#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"
#include "kube/objects/pod.h"
#include "kube/objects/pod_node_rules.h"
#include "kube/objects/volume_objects.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

template <typename Decode>
auto From(const std::string& yaml, Decode decode) {
  return decode(ParseDocuments(yaml).value().at(0).root());
}

std::optional<LocalVolume> DecodeVolumeOfNoClass(Json object) { return DecodeLocalVolume(object); }

TEST(Pod, ReadsRequestsAnnotationsAndClaims) {
  const Pod pod = From(R"(
metadata:
  name: db-0
  namespace: shop
  annotations:
    berth.dev/disk-class: nvme
    berth.dev/numa-policy: preferred
    berth.dev/numa-memory: none
    berth.dev/volumes: data, wal
    berth.dev/placement: '{"numaNodes":[1],"disks":["a"]}'
spec:
  priority: 7
  containers:
  - name: db
    resources: {requests: {cpu: 500m}, limits: {cpu: 2, memory: 1Gi, berth.dev/numa: 1, berth.dev/disk: 1}}
    volumeMounts: [{mountPath: /berth/disk1}, {mountPath: /berth/disk0/spark}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data-db-0}}
  - {name: wal, ephemeral: {}}
)",
                       DecodePod);
  const Demand& demand = pod.demand;
  EXPECT_EQ(demand.problem, "");
  EXPECT_EQ(demand.requests, (Amounts{{kCpu, 500}, {kMemory, 1 << 30}, {kNuma, 1}, {kDisk, 1}}));
  EXPECT_EQ(demand.claims, (std::vector<std::string>{"shop/data-db-0", "shop/db-0-wal"}));
  EXPECT_TRUE(demand.numa_preferred && !demand.bind_memory);
  EXPECT_EQ(demand.disk_class, "nvme");
  EXPECT_EQ(demand.priority, 7);
  EXPECT_EQ(EncodePlacement(pod.proposal.value()), R"({"numaNodes":[1],"disks":["a"]})");
  EXPECT_EQ(pod.colliding_mount, "/berth/disk0/spark");
}

TEST(Pod, AResizeCountsAtItsLargerSizeUnlessItIsInfeasible) {
  const auto cpu = [](const std::string& wanted, const std::string& reason) {
    return From("spec: {containers: [{name: a, resources: {requests: {cpu: " + wanted +
                    "}}}]}\n"
                    "status: {conditions: [{type: PodResizePending, reason: " +
                    reason +
                    "}],\n"
                    "  containerStatuses: [{name: a, resources: {requests: {cpu: 2}}, "
                    "allocatedResources: {cpu: 3}}]}",
                DecodePod)
        .demand.requests[kCpu];
  };
  EXPECT_EQ(cpu("1", "Deferred"), 3000);
  EXPECT_EQ(cpu("8", "Deferred"), 8000);
  EXPECT_EQ(cpu("8", "Infeasible"), 3000);
}

TEST(Pod, AResizeCountsAsTheLargestSumAndIncludesInitContainers) {
  const auto cpu = [](const std::string& text) {
    return From(text, DecodePod).demand.requests[kCpu];
  };
  EXPECT_EQ(cpu(R"(
spec:
  overhead: {cpu: 1}
  containers: [{name: a, resources: {requests: {cpu: 1}}}, {name: b, resources: {requests: {cpu: 5}}}]
status:
  containerStatuses:
  - {name: a, allocatedResources: {cpu: 5}, resources: {requests: {cpu: 5}}}
  - {name: b, allocatedResources: {cpu: 2}})"),
            8000);
  EXPECT_EQ(cpu(R"(
spec: {initContainers: [{name: i, resources: {requests: {cpu: 1}}}], containers: [{name: a}]}
status: {initContainerStatuses: [{name: i, resources: {requests: {cpu: 4}}}]})"),
            4000);
  EXPECT_EQ(cpu(R"(
spec: {resources: {requests: {cpu: 2}}, containers: [{name: a}]}
status: {allocatedResources: {cpu: 2}, resources: {requests: {cpu: 3}}})"),
            3000);
}

TEST(Pod, WhatIsWrongBecomesItsReasonAndTheRestIsStillCharged) {
  const Pod pod =
      From("spec: {containers: [{resources: {limits: {cpu: 2, berth.dev/disk-space: 12E}}}]}",
           DecodePod);
  EXPECT_TRUE(pod.demand.problem.starts_with("berth.dev/disk-space: \"12E\" is too large"));
  EXPECT_EQ(pod.demand.requests[kCpu], 2000);
  EXPECT_EQ(
      From("metadata: {annotations: {berth.dev/numa-policy: maybe}}", DecodePod).demand.problem,
      "berth.dev/numa-policy is \"maybe\"; write required or preferred");
  EXPECT_NE(From("metadata: {annotations: {berth.dev/volumes: data}}", DecodePod).demand.problem,
            "");
  EXPECT_EQ(From("{metadata: [1], spec: {containers: 3}, status: x}", DecodePod).demand, Demand());
}

TEST(Pod, AnAnnotationThatDoesNotParseIsNoProposal) {
  for (const std::string text :
       {"x", "[0]", R"({"numaNodes":0})", R"({"numaNodes":[-1]})", R"({"numaNodes":[1e40]})"}) {
    EXPECT_FALSE(
        From("metadata: {annotations: {berth.dev/placement: '" + text + "'}}", DecodePod).proposal)
        << text;
  }
}

TEST(Pod, AStaticPodIsKnownByTheKubeletsUid) {
  EXPECT_EQ(From("metadata: {uid: api, annotations: {kubernetes.io/config.mirror: own, "
                 "kubernetes.io/config.hash: own}}\nstatus: {containerStatuses: [{name: a}]}",
                 DecodePod)
                .kubelet_uid,
            "own");
}

TEST(NodeObject, ReadsAllocatableCordonsAndTheTaint) {
  const NodeObject node = From(R"(
metadata: {name: n, annotations: {berth.dev/cordoned-disks: "a, /mnt/b"}}
spec: {taints: [{key: other}, {key: berth.dev/not-ready}]}
status: {allocatable: {cpu: 3900500u}}
)",
                               DecodeNode)
                              .value();
  EXPECT_EQ(node.facts.allocatable[kCpu], 3900);
  EXPECT_EQ(node.facts.cordoned_disks, (std::vector<std::string>{"a", "/mnt/b"}));
  EXPECT_EQ(node.startup_taint, 1);
}

TEST(LocalVolume, OnlyLocalVolumesAreKept) {
  const LocalVolume local = From(R"(
metadata: {name: pv}
spec: {local: {path: /mnt/a}, capacity: {storage: 1Ki}, storageClassName: fast, claimRef: {namespace: db, name: data}}
)",
                                 DecodeVolumeOfNoClass)
                                .value();
  EXPECT_EQ(local.volume, (Volume{"pv", "fast", 1024, "db/data"}));
  EXPECT_FALSE(From("spec: {csi: {driver: x}}", DecodeVolumeOfNoClass));
}

// As the first release stores it. Every later one must read all of it.
constexpr const char* kStoredReport = R"(
metadata: {name: worker-1, resourceVersion: "5", ownerReferences: [{kind: Node, uid: u1}]}
status:
  observedAt: "2026-12-25T10:00:00Z"
  profile: data
  mode: schedule
  outsideLoad: score
  numaRefusal: static manager
  resources:
    cpu: {physical: "64", external: 3500m}
    example.com/network: {physical: 25G, unit: bit/s}
  numaNodes:
  - {id: 8, cpus: 0-15, distances: [10], resources: {memory: {physical: 2Ki, offered: 1Ki, unreserved: 1, overcommit: 1.5}}}
  disks:
  - {id: a, path: /mnt/a, device: sda, class: ssd, numaNodes: [8], default: true, scratch: false, healthy: false,
     reason: full, holds: {p: 1k}, resources: {berth.dev/disk-bandwidth: {physical: 2G, perSlot: 1M, burst: 2, assumed: true}}}
  placements: {p: {numaNodes: [8], disks: [a], volumeDisks: [a]}}
  volumes: {pv: a}
  unenforced: {p: why}
  overruns: [{uid: p, disk: a, used: 2, requested: 1, belowFloor: true}]
  conditions: [{type: Disks, status: "False", reason: Unhealthy, message: full}]
  addedLater: {x: 1}
)";

TEST(NodeBerth, AStoredReportOpensWholeAndSurvivesBeingWritten) {
  const Report expected{.profile = "data",
                        .mode = Mode::kSchedule,
                        .load_only_scores = true,
                        .numa_refusal = "static manager",
                        .resources = {{.resource = kCpu, .physical = 64000, .external = 3500},
                                      {.resource = Resource::Named("example.com/network"),
                                       .physical = 25'000'000'000,
                                       .unit = Unit::kBitsPerSecond}},
                        .numa_nodes = {{8,
                                        "0-15",
                                        {10},
                                        {{.resource = kMemory,
                                          .physical = 2048,
                                          .offered = 1024,
                                          .unreserved = 1,
                                          .overcommit = {1'500'000}}}}},
                        .disks = {{"a",
                                   "/mnt/a",
                                   "sda",
                                   "ssd",
                                   {8},
                                   true,
                                   false,
                                   false,
                                   "full",
                                   {{.resource = kDiskBandwidth,
                                     .physical = 2'000'000'000,
                                     .per_slot = 1'000'000,
                                     .burst = {2'000'000},
                                     .assumed = true}},
                                   {{"p", 1000}}}},
                        .placements = {{"p", {{8}, {"a"}, {"a"}}}},
                        .volumes = {{"pv", "a"}},
                        .unenforced = {{"p", "why"}},
                        .overruns = {{"p", "a", 2, 1, true}},
                        .conditions = {{"Disks", "Unhealthy", "full"}}};
  const NodeBerth stored = From(kStoredReport, DecodeNodeBerth).value();
  for (const NodeBerth& berth : {stored, From(EncodeNodeBerth(stored), DecodeNodeBerth).value()}) {
    EXPECT_TRUE(berth.report == expected) << EncodeNodeBerth(berth);
    EXPECT_EQ(berth.node_uid, "u1");
    EXPECT_EQ(FormatTime(berth.observed_at.value()), "2026-12-25T10:00:00Z");
  }
  EXPECT_TRUE(From(EncodeNodeBerth(stored), UnknownReportKeys).empty());
}

TEST(NodeBerth, AnErrorNamesTheField) {
  const std::pair<const char*, const char*> rows[] = {
      {"resources: {cpu: {external: 1}}", "status: resources: cpu: physical is missing"},
      {"numaNodes: [{id: 0}, {id: 0}]", "status: numaNodes[1]: its id is repeated"},
      {"disks: {a: 1}", "status: disks must be a list"},
      {"disks: [{id: a, resources: {berth.dev/disk: {physical: -1}}}]",
       "status: disks[0]: resources: berth.dev/disk: physical: \"-1\" is negative; write 0 or "
       "more"}};
  for (const auto& [status, error] : rows) {
    EXPECT_EQ(Message(From(std::string("status: {") + status + "}", DecodeNodeBerth).status()),
              error);
  }
}

TEST(Claim, IsExpectedOnlyOnAVolumeThatTheSchedulerWouldBindItTo) {
  const Report report{.volumes = {{"pv", "disk"}}};
  Volumes volumes;
  volumes.volumes["pv"] = From(
                              "{metadata: {labels: {tier: fast}}, spec: {local: {path: /a}, "
                              "accessModes: [ReadWriteOnce]}}",
                              DecodeVolumeOfNoClass)
                              .value()
                              .volume;
  const auto suits = [&](const std::string& spec) {
    volumes.claims["claim"] = From("spec: " + spec, DecodeClaim);
    return !volumes.CandidatesFor("claim", report).names.empty();
  };
  EXPECT_TRUE(suits("{accessModes: [ReadWriteOnce], selector: {matchLabels: {tier: fast}}}"));
  EXPECT_FALSE(suits("{selector: {matchLabels: {tier: slow}}}"));
  EXPECT_FALSE(suits("{accessModes: [ReadWriteMany]}"));
  EXPECT_FALSE(suits("{volumeMode: Block}"));
}

TEST(NodeObject, DerivesItsZoneAndSoftTaintAndMeetsAPodsRules) {
  const NodeObject node = From(R"(
metadata: {name: n, labels: {topology.kubernetes.io/zone: east}}
spec: {unschedulable: true, taints: [{key: soft, effect: PreferNoSchedule}]}
)",
                               DecodeNode)
                              .value();
  EXPECT_EQ(node.zone, "east");
  EXPECT_TRUE(node.softly_tainted);
  EXPECT_EQ(NodeRules().Check(node.traits()), BrokenRule::kCordon);
  const std::string tolerant =
      "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]";
  EXPECT_EQ(From(tolerant, DecodeNodeRules).Check(node.traits()), std::nullopt);
  EXPECT_EQ(From(tolerant + "\nnodeSelector: {a: b}", DecodeNodeRules).Check(node.traits()),
            BrokenRule::kSelector);
}

}  // namespace
}  // namespace berth::kube
