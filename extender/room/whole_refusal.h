// Words the refusal of a sample so that the scheduler's message is the same whichever sample it
// took.
//
// The scheduler writes the reasons of all the nodes that it has tried into the pod's status. From
// Kubernetes 1.32, any change of a pod that an extender has refused queues that pod again. So a
// message that varied with the sample would have a hopeless pod tried, and written, without end.
//
// An extender may give a reason for any node, and that replaces the scheduler's own. Berth
// therefore gives all sampled nodes one reason, and names every node of the cluster that the
// scheduler's own filters would refuse. That also lets the scheduler propose victims outside its
// sample.
#pragma once

#include "extender/room/context.h"

namespace berth::extender {

// `filtered` has a refusal for each node of `sample`. The pod must be Waiting.
void RefuseWholeCluster(const RoomContext& context, const PendingPod& pod,
                        const kube::SchedulingNeeds& needs, const Candidates& sample,
                        Filtered& filtered);

}  // namespace berth::extender
