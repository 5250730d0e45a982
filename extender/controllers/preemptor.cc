#include "extender/controllers/preemptor.h"

#include <fmt/core.h>

#include "core/text.h"
#include "extender/controllers/eviction.h"
#include "extender/controllers/waker.h"

namespace berth::extender {

Preemptor::Preemptor(const ControllerContext& context, HoldKeeper& keeper, Backoff backoff)
    : context_(context),
      keeper_(keeper),
      events_(context.api, "berth-extender"),
      refusal_events_(context.api, "berth-extender"),
      evictions_(context.QueueOptions("preempt", "evict the victims of the pod", backoff),
                 [this](const WorkQueue::Item& item) { return Evict(item); }),
      retries_(context.QueueOptions("wake", "wake the scheduler through Node", backoff),
               [this](const WorkQueue::Item& node) {
                 const absl::Status status = WakeScheduler(context_, node.key, node.stop);
                 return absl::IsNotFound(status) ? absl::OkStatus() : status;
               }) {}

void Preemptor::Scan() {
  if (context_.enabled()) context_.cache.PlanRoom();
  const Counters& counters = context_.counters;
  for (const Notice& notice : context_.cache.TakeNotices()) {
    const auto event = [&](const char* reason,
                           kube::Event::Type type = kube::Event::Type::kWarning) {
      return kube::Event{kube::Event::OnPod(notice.ns, notice.name, notice.uid), type, reason,
                         notice.message};
    };
    switch (notice.kind) {
      case Notice::Kind::kEvict:
        evictions_.Add(notice.uid);
        break;
      case Notice::Kind::kRetry:
        retries_.Add(notice.name);
        break;
      case Notice::Kind::kPreempting:
        counters.preemptions("started");
        for (std::size_t i = 0; i < notice.victims; ++i) counters.victims("scheduler");
        for (std::size_t i = 0; i < notice.spare_victims; ++i)
          counters.spare_evictions("preempted");
        events_.Record(event("Preempting", kube::Event::Type::kNormal));
        break;
      case Notice::Kind::kFailed:
        counters.preemptions("failed");
        events_.Record(event("PreemptionFailed"));
        break;
      case Notice::Kind::kCollecting:
        events_.Record(event("CollectingRoom", kube::Event::Type::kNormal));
        break;
      case Notice::Kind::kVetoed:
        counters.preemptions("vetoed");
        refusal_events_.Record(event("PreemptionVetoed"));
        break;
      case Notice::Kind::kNoVictims:
        refusal_events_.Record(event("NoVictims"));
        break;
    }
  }
}

absl::Status Preemptor::Evict(const WorkQueue::Item& item) {
  const std::optional<EvictionOrder> order = context_.cache.FindVictimsOf(item.key);
  if (!order) return absl::OkStatus();
  // Should this replica fail after the first eviction, the next leader must know whose room it is.
  BERTH_RETURN_IF_ERROR(keeper_.Save(order->node, item.stop));

  std::vector<std::string> names;
  const auto find_order = [&] {
    std::optional<EvictionOrder> latest = context_.cache.FindVictimsOf(item.key);
    return latest && latest->node == order->node ? latest : std::nullopt;
  };
  const auto evicted = [&](const kube::Pod& victim) {
    names.push_back(victim.ns == order->ns ? victim.name : "a pod of another namespace");
    context_.counters.victims("berth");
    if (victim.demand.spare) context_.counters.spare_evictions("preempted");
    const std::string right = victim.demand.spare
                                  ? "an ordinary pod, against this spare one"
                                  : fmt::format("priority {}, against this pod's {}",
                                                order->priority, victim.demand.priority);
    // As in the scheduler's own Event, a pod's name is not shown to another namespace.
    events_.Record({.subject = kube::Event::OnPod(victim.ns, victim.name, victim.uid),
                    .reason = "Preempted",
                    .message = fmt::format("Preempted by pod {} ({}), which needs room on {}",
                                           victim.ns == order->ns ? order->name : item.key, right,
                                           order->room)});
  };
  absl::Status status = EvictTogether(context_, find_order, evicted, item.stop);
  if (names.empty()) return status;
  context_.counters.preemptions("started");
  events_.Record(
      {.subject = kube::Event::OnPod(order->ns, order->name, item.key),
       .type = kube::Event::Type::kNormal,
       .reason = "Preempting",
       .message = fmt::format("Preempting {} pod(s) of lower priority to make room on {}: {}",
                              names.size(), order->room, Join(names, ", "))});
  return status;
}

}  // namespace berth::extender
