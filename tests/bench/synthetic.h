// The cluster that the benchmarks run on. Each object is computed from its number, so every run
// gets the same cluster.
#pragma once

#include <string>

#include "tests/kube/api/fake_api.h"

namespace berth::bench {

inline constexpr int kCoresPerNode = 64;
// Only node 0 has a NUMA node with this many cores.
inline constexpr int kNeedleCores = 36;

std::string NodeName(int node);
// Each Node is in one of three zones.
kube::FakeObject MakeNode(int node);
// Each report has 2, 4 or 8 NUMA nodes, 4 disks, and a little outside load.
kube::FakeObject MakeReport(int node);

// A pod that wants one NUMA node, one disk and bandwidth. No two numbers give the same demand.
kube::FakeObject MakePod(int pod, int millicores);
// Returns a typical CPU request for the pod, from 1 to 6 cores.
int UsualMillicores(int pod);
// A small pod that has run on `node` for a while, as large in JSON as a Deployment's. They come
// from 5,000 templates.
kube::FakeObject MakeResident(int pod, int node);

}  // namespace berth::bench
