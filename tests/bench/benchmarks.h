// The benchmarks that hack/bench runs. Each prints its results as one JSON object a line.
// `extender` is the path of berth-extender. `folder` holds the configuration files, and receives
// the logs.
#pragma once

#include <string>

#include "tests/bench/cluster.h"

namespace berth::bench {

// Measures the extender's memory, its start-up time and the latency of its verbs. A FakeApi serves
// it `nodes` nodes with 30 pods each.
void MeasureVerbs(const std::string& extender, const std::string& folder, int nodes);
// Serves the baseline that the verbs are compared with: an extender that only decodes each request
// and passes every node. It returns when the process is told to terminate.
void ServeEcho(int port);

// The rest run the real kube-scheduler, and leave the cluster without pods.

// How fast a burst of pods is bound. `scheduler` is "berth" or "stock", `sampling` is "default",
// "sampled" or "all", and `kind` is as in MakePodOfKind().
void MeasureThroughput(Cluster& cluster, const std::string& scheduler, const std::string& sampling,
                       const std::string& kind);
// How much of the cluster's CPU is placed when `offered` times that CPU is asked for, in pods of
// `scale` times the usual size.
void MeasureFill(Cluster& cluster, const std::string& setup, int scale, double offered);
// How long a pod waits that fits only one node.
void MeasureNeedles(Cluster& cluster);
// How long pods wait beside 3,000 that only the extender refuses.
void MeasureBacklog(Cluster& cluster);

}  // namespace berth::bench
