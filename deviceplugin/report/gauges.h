#pragma once

#include "core/model/node.h"
#include "support/metrics.h"

namespace berth::plugin {

// Every pool's figures, the disks' health and the number of conditions, for Prometheus.
std::vector<Gauge> NodeGauges(const std::string& name, const Node& node);

}  // namespace berth::plugin
