// The benchmarks that hack/bench runs. Each prints its results as one JSON object a line.
// `extender` is the path of berth-extender. `folder` holds the configuration files, and receives
// the logs.
#pragma once

#include <string>

namespace berth::bench {

// Measures the extender's memory, its start-up time and the latency of its verbs. A FakeApi serves
// it `nodes` nodes with 30 pods each.
void MeasureVerbs(const std::string& extender, const std::string& folder, int nodes);
// Serves the baseline that the verbs are compared with: an extender that only decodes each request
// and passes every node. It returns when the process is told to terminate.
void ServeEcho(int port);

// Measures how fast the real kube-scheduler binds bursts of pods, with Berth and without it. It
// uses the cluster of `folder`/kubeconfig, which must be empty.
void MeasureScheduling(const std::string& extender, const std::string& folder, int rounds);

}  // namespace berth::bench
