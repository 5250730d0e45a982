// Lends what ordinary pods leave unused, and takes it back. It is the reconcile loop's one way into
// this folder.
#pragma once

#include "deviceplugin/spare/lender.h"
#include "deviceplugin/spare/reclaimer.h"

namespace berth::plugin {

// It reads nothing on a node that neither lends nor has spare pods. Not thread-safe.
class SpareKeeper {
 public:
  // How often the loop takes a turn while there are spare pods.
  static constexpr std::chrono::milliseconds kWatchMemoryEvery{500};

  // Call this in each turn. `report` is the scene's, and gets the spare figures and the pods that
  // have to go. `sampled` is the load meter, if it has just taken a sample.
  void Update(const Scene& scene, const LoadMeter* sampled, Report& report);
  bool watching() const { return watching_; }

 private:
  absl::Status ReadAndDecide(const Scene& scene, const LoadMeter* sampled, bool lends);

  UseReader reader_;
  Lender lender_;
  Reclaimer reclaimer_;
  absl::Status last_sample_;  // How the latest sample went.
  bool watching_ = false;
};

}  // namespace berth::plugin
