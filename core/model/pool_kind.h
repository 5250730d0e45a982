// A node is made of pools: the whole node, each NUMA node and each disk. NUMA nodes and disks are
// the two kinds of pool that Berth chooses among, and a pod asks for them by holding slots.
#pragma once

#include <array>

#include "core/units/resource.h"

namespace berth {

inline constexpr std::array kPoolKinds = {Scope::kNuma, Scope::kDisk};

// The resource that counts slots in pools of this kind: berth.dev/numa or berth.dev/disk.
constexpr Resource SlotResource(Scope kind) { return kind == Scope::kNuma ? kNuma : kDisk; }

// Whether `resource` is berth.dev/numa or berth.dev/disk.
constexpr bool IsSlotResource(Resource resource) { return resource == kNuma || resource == kDisk; }

// "NUMA node" or "disk", for messages.
constexpr std::string_view PoolNoun(Scope kind) {
  return kind == Scope::kNuma ? "NUMA node" : "disk";
}

// Names one pool of a node. The default value names the whole node.
struct PoolRef {
  Scope scope = Scope::kNode;
  int index =
      0;  // The position in the report's list of NUMA nodes or disks, and not the pool's id.
  auto operator<=>(const PoolRef&) const = default;
};

// One value for each of kPoolKinds. Scope::kNode is not a valid index.
template <typename T>
struct ByPoolKind {
  std::array<T, kPoolKinds.size()> values{};

  T& operator[](Scope kind) { return values[kind == Scope::kNuma ? 0 : 1]; }
  const T& operator[](Scope kind) const { return values[kind == Scope::kNuma ? 0 : 1]; }
  bool operator==(const ByPoolKind&) const = default;
};

}  // namespace berth
