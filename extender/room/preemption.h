// Decides when a waiting pod preempts, and whom. There are two ways in. If the scheduler's own
// filters refuse a node, it proposes victims through the preempt verb, and deletes those that Berth
// answers with. If only Berth refuses, the scheduler does nothing, and Berth evicts the victims
// itself. Either way the room is held for the pod from the moment of the choice.
//
// Spare pods yield to every ordinary pod, also to one that may preempt no other. The scheduler does
// not know that, so Berth evicts them itself even where the scheduler refuses the node.
#pragma once

#include "extender/room/context.h"

namespace berth::extender {

// Follows up the pods' preemptions, and starts new ones. `pods` are as InOrder() returns them.
void PlanPreemptions(const RoomContext& context, std::span<UnschedulablePod* const> pods);

// Answers the preempt verb with the one best node and Berth's victims there. It returns nothing if
// no victims would help, if the pod is waiting for earlier victims, or if Berth has a cheaper way.
std::optional<Victims> AnswerProposals(const RoomContext& context, UnschedulablePod& waiting,
                                       std::span<const Victims> proposals);

// The victims that are still to be evicted for the pod, if any.
std::optional<EvictionOrder> FindVictimsOf(const HoldTable& holds, const std::string& uid);
// The pods to evict to restore a broken reservation on `node`, if that would help.
std::optional<EvictionOrder> FindVictimsOfShortfall(const RoomContext& context,
                                                    const CachedNode& node);

}  // namespace berth::extender
