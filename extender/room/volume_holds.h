// The two holds for a pod that a local volume ties to one node: while its claim is being bound, and
// from its end until its successor is bound.
#pragma once

#include "extender/room/context.h"

namespace berth::extender {

// Holds the room of a pod that is terminating or, if it `has_ended`, about to be removed from
// `node`. Does nothing for a pod that has no controller or no local volume.
void HoldForSuccessor(const RoomContext& context, const CachedNode& node, const CachedPod& pod,
                      bool has_ended);
// Ends the holds on `node` that were waiting for a pod which is now bound there.
void NoteSuccessor(HoldTable& holds, const CachedNode& node, const PodIdentity& pod);
// The controller of the pod `uid` wants `wanted` pods that use its claims. Ends the hold unless one
// of those is missing.
void NoteWantedPods(HoldTable& holds, const std::string& uid, std::int64_t wanted);

// Holds room for each pod whose claim the scheduler has begun to bind to a node, and ends the holds
// whose claims are gone.
void ReviewVolumeHolds(const RoomContext& context);

}  // namespace berth::extender
