// The metrics about single pods.
#pragma once

#include "core/model/pod_usage.h"
#include "support/metrics.h"

namespace berth::plugin {

// `node` is the node's name.
std::vector<Gauge> PodGauges(const std::string& node, const NodeUsage& usage);

}  // namespace berth::plugin
