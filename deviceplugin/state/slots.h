// The device ids that the plugin gives to the kubelet.
//
// Each device is one slot in a pool, which is a NUMA node or a disk. Its id is the pool's name and
// a number: "numa-0/17", or "wwn-0x5000c500a1b2c3d4/3". The kubelet stores these ids for running
// pods, so their form must never change.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/pool_kind.h"
#include "core/model/report.h"

namespace berth::plugin {

using SlotIds = std::set<std::string>;
using SharedSlots = std::shared_ptr<const SlotIds>;

// Returns the pool that a slot is in: "numa-0" for "numa-0/17".
std::string PoolOf(const std::string& slot);
// Converts between a NUMA node's number and its pool name, such as 0 and "numa-0".
std::string NumaPool(int id);
std::optional<int> NumaIdOf(const std::string& pool);

// Reads or replaces the names of the pools of one kind in a placement.
std::vector<std::string> PoolsOf(const Placement& placement, Scope kind);
void SetPools(Placement& placement, Scope kind, const std::vector<std::string>& pools);

// Returns the devices to advertise: every slot in the report, even in an unhealthy or busy pool.
// The kubelet fails a pod whose devices disappear, so the result always includes the `held` ids,
// and has at least `at_least` ids.
SlotIds AdvertisedSlots(const Report& report, Scope kind, const SlotIds& held, Amount at_least);

// The kubelet's question in GetPreferredAllocation: which `size` devices should a container get?
struct SlotRequest {
  std::vector<std::string> available;
  std::vector<std::string> must_include;  // Inherited from an init container.
  std::size_t size = 0;
};

// Chooses `request.size` ids, each in a different pool where that is possible. It takes the pools
// in `wanted` first, in that order, then those with most free slots, and those in `avoided` last.
std::vector<std::string> PickSlots(const SlotRequest& request,
                                   const std::vector<std::string>& wanted,
                                   const std::set<std::string>& avoided);

// Returns the pools of a pod that was to go in `planned` and has been given the ids `held`. The ids
// win. For example, planned {a, b} and held {"c/0"} give {c, b}: b stays, for a container that the
// kubelet has not allocated yet.
std::vector<std::string> ActualPools(const std::vector<std::string>& planned, const SlotIds& held);

}  // namespace berth::plugin
