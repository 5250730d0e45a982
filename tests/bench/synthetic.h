// The cluster that the benchmarks run on. Each object is computed from its number, so every run
// gets the same cluster.
#pragma once

#include <string>

#include "tests/kube/api/fake_api.h"

namespace berth::bench {

inline constexpr int kCoresPerNode = 64;
// Only node 0 has a NUMA node with this many cores.
inline constexpr int kNeedleCores = 36;

inline constexpr int kZones = 3;
inline constexpr int kPreferredZone = 1;
inline constexpr int kReplicas = 100;

std::string NodeName(int node);
int NodeNumber(const std::string& name);
int ZoneOf(int node);
kube::FakeObject MakeNode(int node);
// Each report has 2, 4 or 8 NUMA nodes, 4 disks, and a little outside load. A node with two NUMA
// nodes can be made `lopsided`, as node 0 always is.
kube::FakeObject MakeReport(int node, bool lopsided = false);

// A pod that wants one NUMA node, one disk and bandwidth. No two numbers give the same demand.
kube::FakeObject MakePod(int pod, int millicores);
// Returns a typical CPU request for the pod, from 1 to 6 cores.
int UsualMillicores(int pod);
// A pod of the usual size. Each run of kReplicas numbers is one workload, "app-0" and so on.
inline constexpr std::string_view kPodKinds[] = {
    "bare",          "job", "deployment",
    "node_affinity",  // A bare pod that prefers kPreferredZone.
    "anti_affinity",  // A Deployment's pod that prefers nodes without its replicas.
    "soft_spread",    // A Deployment's pod with a ScheduleAnyway constraint over zones.
};
kube::FakeObject MakePodOfKind(std::string_view kind, int pod);
// A small pod that has run on `node` for a while, as large in JSON as a Deployment's. They come
// from 5,000 templates.
kube::FakeObject MakeResident(int pod, int node);

}  // namespace berth::bench
