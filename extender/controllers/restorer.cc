#include "extender/controllers/restorer.h"

#include <fmt/core.h>

#include <algorithm>

#include "extender/controllers/eviction.h"

namespace berth::extender {

Restorer::Restorer(const ControllerContext& context, Backoff backoff)
    : context_(context),
      events_(context.api, "berth-extender"),
      queue_(context.QueueOptions("restore", "restore the reservations on", backoff),
             [this](const WorkQueue::Item& node) { return Restore(node); }) {}

void Restorer::Scan() {
  std::vector<std::string> nodes;
  context_.cache.VisitNodes([&](const CachedNode& node) {
    if (node.report() != nullptr &&
        std::ranges::any_of(node.report()->shortfalls, &Shortfall::evict)) {
      nodes.push_back(node.name());
    }
  });
  for (const std::string& node : nodes) queue_.Add(node);
}

bool Restorer::TakeTurn(const std::string& node) {
  const Clock::time_point now = context_.cache.Now();
  const std::lock_guard lock(mutex_);
  std::erase_if(turns_, [now](const auto& turn) { return now - turn.second >= kWindow; });
  return turns_.size() < kMostNodes && turns_.emplace(node, now).second;
}

void Restorer::ReturnTurn(const std::string& node) {
  const std::lock_guard lock(mutex_);
  turns_.erase(node);
}

absl::Status Restorer::Restore(const WorkQueue::Item& node) {
  const auto find_order = [&] { return context_.cache.FindVictimsOfShortfall(node.key); };
  const std::optional<EvictionOrder> order = find_order();
  if (!order || !TakeTurn(node.key)) return absl::OkStatus();
  bool any = false;
  const auto evicted = [&](const kube::Pod& pod) {
    any = true;
    context_.counters.restoring_evictions("");
    events_.Record(
        {.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
         .reason = "EvictedForReservation",
         .message = fmt::format("Evicted to restore the reservations of other pods on {}: {}",
                                node.key, order->room)});
  };
  absl::Status status = EvictTogether(context_, find_order, evicted, node.stop);
  // An eviction that timed out may have taken effect.
  if (!any && !absl::IsUnknown(status)) ReturnTurn(node.key);
  return status;
}

}  // namespace berth::extender
