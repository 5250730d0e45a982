#include "extender/controllers/evictor.h"

#include <fmt/core.h>

#include "core/units/quantity.h"
#include "extender/controllers/eviction.h"
#include "extender/verbs/catch_up.h"

namespace berth::extender {
namespace {

// Memory cannot wait, so those evictions are repeated this many times sooner than the others.
constexpr int kHaste = 10;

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

// One entry of a report.
struct Listed {
  std::string uid;
  std::string message;                     // For the pod's Event.
  std::optional<Reclaim::Reason> reclaim;  // Absent for an overrun.

  bool IsUrgent() const { return reclaim == Reclaim::Reason::kMemory; }
};

// The entries of the node's report that the extender may act on.
std::vector<Listed> ListedOn(const CachedNode& node, Clock::time_point now) {
  std::vector<Listed> listed;
  if (node.report() == nullptr || node.stale()) return listed;
  for (const Reclaim& reclaim : node.report()->reclaims) {
    const CachedPod* pod = node.FindPod(reclaim.uid);
    if (pod == nullptr || !pod->demand->spare) continue;
    Listed entry{reclaim.uid, "Evicted as a spare pod, because " + reclaim.message, reclaim.reason};
    if (!pod->deleting || (entry.IsUrgent() && pod->deadline > now + Reclaim::kGraceForMemory))
      listed.push_back(std::move(entry));
  }
  for (const Overrun& overrun : node.report()->overruns) {
    const CachedPod* pod = node.FindPod(overrun.uid);
    if (pod != nullptr && !pod->deleting && !pod->demand->slots[Scope::kDisk].empty())
      listed.push_back({overrun.uid, Explain(overrun)});
  }
  return listed;
}

}  // namespace

Evictor::Evictor(const ControllerContext& context, Backoff backoff)
    : context_(context),
      events_(context.api, "berth-extender"),
      queue_(context.QueueOptions("evict", "evict, as its node asks, the pod", backoff,
                                  /*cooldown=*/backoff.first),
             [this](const WorkQueue::Item& item) { return Evict(item); }),
      urgent_queue_(context.QueueOptions("evict", "evict, to free its memory, the spare pod",
                                         {backoff.first / kHaste, backoff.longest / kHaste},
                                         /*cooldown=*/backoff.first / kHaste),
                    [this](const WorkQueue::Item& item) { return Evict(item); }) {}

void Evictor::Scan() {
  const Clock::time_point now = context_.cache.Now();
  std::vector<std::pair<WorkQueue*, std::string>> keys;
  context_.cache.VisitNodes([&](const CachedNode& node) {
    for (const Listed& listed : ListedOn(node, now)) {
      keys.emplace_back(listed.IsUrgent() ? &urgent_queue_ : &queue_,
                        fmt::format("{}/{}", node.name(), listed.uid));
    }
  });
  for (const auto& [queue, key] : keys) queue->Add(key);
}

absl::Status Evictor::Evict(const WorkQueue::Item& item) {
  const std::string node = item.key.substr(0, item.key.find('/'));
  const std::string uid = item.key.substr(node.size() + 1);
  const auto find_entry = [&] {
    const Clock::time_point now = context_.cache.Now();
    std::optional<Listed> found;
    context_.cache.VisitNode(node, [&](const CachedNode& cached) {
      for (Listed& listed : ListedOn(cached, now)) {
        if (listed.uid == uid && !found) found = std::move(listed);
      }
    });
    return found;
  };
  if (!find_entry()) return absl::OkStatus();

  // The cache does not keep the names of bound pods.
  BERTH_ASSIGN_OR_RETURN(
      const std::vector<kube::Pod> pods,
      ListPodsOn(context_.api, node, /*fresh=*/false, std::chrono::seconds(10), item.stop));
  // While the list was on its way, the need may have passed, or leadership may have moved.
  const std::optional<Listed> listed = find_entry();
  const auto pod = std::ranges::find(pods, uid, &kube::Pod::uid);
  if (!listed || !context_.enabled() || pod == pods.end()) return absl::OkStatus();
  if (pod->deleting && !listed->IsUrgent()) return absl::OkStatus();

  EvictionOptions options;
  if (listed->IsUrgent()) options.grace = Reclaim::kGraceForMemory;
  const absl::Status status = EvictPod(context_.api, *pod, item.stop, options);
  if (absl::IsNotFound(status)) return absl::OkStatus();
  BERTH_RETURN_IF_ERROR(status);
  if (pod->deleting) return absl::OkStatus();
  if (listed->reclaim) {
    context_.counters.spare_evictions(std::string(ReasonName(*listed->reclaim)));
  } else {
    context_.counters.evictions("");
  }
  events_.Record({.subject = kube::Event::OnPod(pod->ns, pod->name, pod->uid),
                  .reason = listed->reclaim ? "SpareEvicted" : "ScratchEvicted",
                  .message = listed->message});
  return absl::OkStatus();
}

}  // namespace berth::extender
