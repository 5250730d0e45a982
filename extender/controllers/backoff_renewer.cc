#include "extender/controllers/backoff_renewer.h"

#include "extender/controllers/waker.h"

namespace berth::extender {

BackoffRenewer::BackoffRenewer(const ControllerContext& context, Backoff backoff)
    : context_(context),
      backoff_(backoff),
      queue_(context.QueueOptions("wake", "have the scheduler try", {}),
             [this](const WorkQueue::Item& item) {
               const std::optional<std::string> node = context_.cache.AnyNode(item.failures);
               return node ? WakeScheduler(context_, *node, item.stop) : absl::OkStatus();
             }) {}

void BackoffRenewer::Scan() {
  const Clock::time_point now = context_.cache.Now();
  int due = 0;
  context_.cache.VisitRefusals([&](Clock::time_point latest, int count) {
    // A pod that has not been tried since the previous renewal is queued already, or is waiting for
    // something that a Node's annotation does not bring.
    if (latest >= renewed_at_ && now - latest > backoff_.After(count) / 2) ++due;
  });
  if (due < kCrowd) return;
  renewed_at_ = now;
  queue_.Add("the refused pods");
}

}  // namespace berth::extender
