// What LoadMeter is told about the node's pods.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/report.h"
#include "core/units/id_set.h"

namespace berth::plugin {

// What one running pod is charged in the pools where it can use more than that: memory on NUMA
// nodes, and bandwidth and IOPS on disks. Anything beyond it is unreserved use.
struct PodCharges {
  std::string cgroup;
  std::map<int, Amounts> by_numa_node;
  std::map<std::string, Amounts> by_disk;
  std::string uid;
  // By disk id: space that the pod reserved although it has no scratch folder to measure.
  std::map<std::string, Amount> unmeasured_space;
  IdSet exclusive_cpus;
  bool spare = false;  // If so, nothing that it uses is unreserved, since it can be taken back.
};

// A disk's used space, divided up by the latest measurement of its scratch folders.
struct SpaceUse {
  Amount external = 0;
  Amount unreserved = 0;
  std::map<std::string, Amount> excess;        // Each pod's part of `unreserved`, by UID.
  std::map<std::string, Amount> spare_excess;  // As in LoadMeter::Reading.
};

struct PodUse {
  std::vector<PodCharges> charges;
  std::map<std::string, SpaceUse> space;  // By disk id. With no entry, all use is external.
  // Whether to find out which pods the unreserved use is of. That costs a reading for every pod,
  // and `charges` must then list those that are charged nothing too.
  bool by_pod = false;
};

}  // namespace berth::plugin
