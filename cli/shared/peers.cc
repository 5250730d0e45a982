#include "cli/shared/peers.h"

namespace berth::cli {
namespace {

ClusterIndex::Spot SpotOf(const kube::Pod& pod, std::size_t node) {
  return {.node = static_cast<std::uint32_t>(node), .terminating = pod.deleting};
}

}  // namespace

Peers::Peers(const ClusterSnapshot& cluster)
    : index_([&cluster](std::size_t node) { return cluster.nodes[node].object.traits(); }) {
  for (std::size_t node = 0; node < cluster.nodes.size(); ++node) {
    const NodeInfo& info = cluster.nodes[node];
    index_.NodesChanged(cluster.nodes.size(), info.object.labels);
    for (const std::size_t at : info.pods) Add(cluster.pods[at].pod, node);
  }
}

void Peers::Add(const kube::Pod& pod, std::size_t node) {
  index_.AddPod(*traits_.insert(pod.traits).first, SpotOf(pod, node));
}

void Peers::Remove(const kube::Pod& pod, std::size_t node) {
  index_.RemovePod(*traits_.find(pod.traits), SpotOf(pod, node));
}

}  // namespace berth::cli
