// Removes the taint berth.dev/not-ready. An administrator can register new Nodes with that taint,
// to keep pods off them until Berth's plugin is running there.
#pragma once

#include "extender/controllers/context.h"

namespace berth::extender {

// A Node loses the taint when it has a fresh report from a plugin that is not stopping.
// Thread-safe.
class StartupTaintRemover {
 public:
  StartupTaintRemover(const ControllerContext& context, Backoff backoff);

  // Queues each Node that is ready to lose the taint.
  void Scan();

 private:
  absl::Status Remove(const WorkQueue::Item& node);

  const ControllerContext context_;
  WorkQueue queue_;  // Of node names.
};

}  // namespace berth::extender
