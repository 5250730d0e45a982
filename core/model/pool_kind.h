// A node is made of pools: the whole node, each NUMA node and each disk. NUMA nodes and disks are
// the two kinds of pool that Berth chooses among, and a pod asks for them by holding slots.
#pragma once

#include <array>

#include "core/units/resource.h"

namespace berth {

inline constexpr std::array kPoolKinds = {Scope::kNuma, Scope::kDisk};

// The resource that counts slots in pools of this kind: berth.dev/numa or berth.dev/disk.
constexpr Resource SlotResource(Scope kind) { return kind == Scope::kNuma ? kNuma : kDisk; }

// One value for each of kPoolKinds. Scope::kNode is not a valid index.
template <typename T>
struct ByPoolKind {
  std::array<T, kPoolKinds.size()> values{};

  T& operator[](Scope kind) { return values[kind == Scope::kNuma ? 0 : 1]; }
  const T& operator[](Scope kind) const { return values[kind == Scope::kNuma ? 0 : 1]; }
  bool operator==(const ByPoolKind&) const = default;
};

}  // namespace berth
