// The plugin's Prometheus gauges.
#pragma once

#include "core/model/node.h"
#include "support/metrics.h"

namespace berth::plugin {

// Returns each pool's capacity, use and room, each disk's health, and the number of conditions on
// the report. `name` is the Node's.
std::vector<Gauge> NodeGauges(const std::string& name, const Node& node);

}  // namespace berth::plugin
