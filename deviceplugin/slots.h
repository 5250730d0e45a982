// Device ids. A device is a slot on one NUMA node or disk: "numa-0/17", "wwn-0x5000c500a1b2c3d4/3".
// The kubelet stores these, so their form never changes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/report.h"

namespace berth::plugin {

using SlotIds = std::set<std::string>;

// The part of an id that names its pool: a disk's id, or NumaPool().
std::string PoolOf(const std::string& slot);
std::string NumaPool(int id);
std::optional<int> NumaIdOf(const std::string& pool);

// A placement's pools of one kind (kNuma or kDisk), by those names, and back.
std::vector<std::string> PoolsOf(const Placement& placement, Resource kind);
void SetPools(Placement& placement, Resource kind, const std::vector<std::string>& pools);

// The devices to advertise: the report's slots, whatever their pools' health or load. The kubelet
// fails a pod whose ids or room vanish, so `held` ids stay, and there are `at_least` in all.
SlotIds AdvertisedSlots(const Report& report, Resource kind, const SlotIds& held, Amount at_least);

// What the kubelet offers for one container.
struct Offer {
  std::vector<std::string> available;
  std::vector<std::string> must_include;
  std::size_t size = 0;
};

// `offer.size` ids, each in another pool if that can be: first in those of `wanted`, in its order,
// then in those with most free slots, and in those of `avoided` last.
std::vector<std::string> PickSlots(const Offer& offer, const std::vector<std::string>& wanted,
                                   const std::set<std::string>& avoided);

// The pools of a pod that was to be in `planned` and has been given `held`. The ids are the truth;
// the plan only fills in for containers that are still to come.
std::vector<std::string> ActualPools(const std::vector<std::string>& planned, const SlotIds& held);

}  // namespace berth::plugin
