#include "extender/controllers/evictor.h"

#include <fmt/core.h>

#include "core/units/quantity.h"
#include "extender/controllers/eviction.h"
#include "extender/verbs/catch_up.h"

namespace berth::extender {
namespace {

std::string Explain(const Overrun& overrun) {
  if (overrun.inodes != 0) {
    return fmt::format(
        "Evicted because disk {} ran out of inodes, and the pod's scratch folder there holds {} of "
        "them",
        overrun.disk, overrun.inodes);
  }
  const std::string use =
      fmt::format("its scratch folder on disk {} holds {}, and it requested {} of {} there",
                  overrun.disk, FormatAmount(overrun.used, Unit::kBytes),
                  FormatAmount(overrun.requested, Unit::kBytes), kDiskSpace.name());
  return overrun.below_floor
             ? "Evicted as the pod furthest over its request on a disk that is short of space: " +
                   use
             : "Evicted because " + use;
}

// Calls `visit` with each entry of the node's report that the extender may act on.
void ForEachEvictable(const CachedNode& node, absl::FunctionRef<void(const Overrun&)> visit) {
  if (node.report() == nullptr || node.stale()) return;
  for (const Overrun& overrun : node.report()->overruns) {
    const CachedPod* pod = node.FindPod(overrun.uid);
    if (pod != nullptr && !pod->deleting && !pod->demand->slots[Scope::kDisk].empty()) {
      visit(overrun);
    }
  }
}

}  // namespace

Evictor::Evictor(const ControllerContext& context, Backoff backoff)
    : context_(context),
      events_(context.api, "berth-extender"),
      queue_(context.QueueOptions("evict", "evict, over its scratch folder, the pod", backoff,
                                  /*cooldown=*/backoff.first),
             [this](const WorkQueue::Item& item) { return Evict(item); }) {}

void Evictor::Scan() {
  std::vector<std::string> keys;
  context_.cache.VisitNodes([&](const CachedNode& node) {
    ForEachEvictable(node, [&](const Overrun& overrun) {
      keys.push_back(fmt::format("{}/{}", node.name(), overrun.uid));
    });
  });
  for (const std::string& key : keys) queue_.Add(key);
}

absl::Status Evictor::Evict(const WorkQueue::Item& item) {
  const std::string node = item.key.substr(0, item.key.find('/'));
  const std::string uid = item.key.substr(node.size() + 1);
  const auto find_overrun = [&] {
    std::optional<Overrun> found;
    context_.cache.VisitNode(node, [&](const CachedNode& cached) {
      ForEachEvictable(cached, [&](const Overrun& overrun) {
        if (overrun.uid == uid && !found) found = overrun;
      });
    });
    return found;
  };
  if (!find_overrun()) return absl::OkStatus();

  // The cache does not keep the names of bound pods.
  BERTH_ASSIGN_OR_RETURN(
      const std::vector<kube::Pod> pods,
      ListPodsOn(context_.api, node, /*fresh=*/false, std::chrono::seconds(10), item.stop));
  // While the list was on its way, the pod may have freed its space, or leadership may have moved.
  const std::optional<Overrun> overrun = find_overrun();
  if (!overrun || !context_.enabled()) return absl::OkStatus();
  for (const kube::Pod& pod : pods) {
    if (pod.uid != uid || pod.deleting) continue;
    const absl::Status status = EvictPod(context_.api, pod, item.stop);
    if (absl::IsNotFound(status)) break;
    BERTH_RETURN_IF_ERROR(status);
    context_.counters.evictions("");
    events_.Record({.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
                    .reason = "ScratchEvicted",
                    .message = Explain(*overrun)});
  }
  return absl::OkStatus();
}

}  // namespace berth::extender
