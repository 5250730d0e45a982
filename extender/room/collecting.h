// Keeps a large pod from starving while small ones come and go. Once a pod has waited for
// `reserveAfter`, its room is held on one node although other pods are still using it. No new pod
// of its priority or lower gets in, so the room comes together as those pods end.
#pragma once

#include "extender/room/context.h"

namespace berth::extender {

// Room is collected on at most one node in this many, or on one node in a smaller cluster, and for
// only one pod on each.
inline constexpr std::size_t kNodesPerCollector = 10;
// If none of the awaited pods ends for this long, the pod goes to the back of the queue.
inline constexpr std::chrono::minutes kCollectingPatience{10};

// `pods` are in the order of UnschedulablePods.
void PlanCollecting(const RoomContext& context, std::span<UnschedulablePod* const> pods);

}  // namespace berth::extender
