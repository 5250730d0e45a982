// A round is one preemption, from the choice of victims to the end of its hold. It succeeds when
// the pod is bound. A pod whose rounds keep failing is stopped from taking more victims.
#pragma once

#include "extender/room/context.h"

namespace berth::extender {

// Holds the room for the pod. `victims` are UIDs, and may be none if pods that are terminating
// already will make the room.
void StartRound(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node,
                Placement placement, std::vector<std::string> victims);

// Looks after the pod's round, if it has one, and ends it if it cannot succeed any more. Returns
// whether a new round may start.
bool ReviewRound(const RoomContext& context, UnschedulablePod& waiting);

}  // namespace berth::extender
