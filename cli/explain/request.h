// Words what a pod asks for, for both kinds of answer that `explain` gives.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

// A line with the pod's requests, and one for each likely mistake in its spec.
std::string DescribeRequest(const kube::Pod& pod);

// Why no node can take the pod, whatever room it has. Empty if the request is valid.
std::string RequestProblem(const Demand& demand, const Policy& policy);

}  // namespace berth::cli
