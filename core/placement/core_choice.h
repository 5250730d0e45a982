// Chooses the physical cores of one NUMA node that a pod gets to itself. The scheduler only counts
// cores, and the plugin calls this.
#pragma once

#include <span>
#include <vector>

#include "core/units/id_set.h"

namespace berth {

struct Core {
  IdSet cpus;     // Its hardware threads.
  int cache = 0;  // Equal for the cores that share a last-level cache.

  bool operator==(const Core&) const = default;
};

// Returns the CPUs of `count` of the `cores` that have no CPU in `taken`, or no CPUs if there are
// too few. They share as few caches as is possible. Among equal choices, it leaves the emptiest
// caches for larger pods, and takes the last cores, because the kernel favours CPU 0 for its own
// work.
//
// `held` are the CPUs that the pod has already. It keeps them if it grows, and keeps some of them
// if it shrinks.
IdSet ChooseCores(std::span<const Core> cores, const IdSet& taken, const IdSet& held, int count);

}  // namespace berth
