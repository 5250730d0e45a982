#include "core/model/damping.h"

namespace berth {

Amount Damper::Update(Amount sample, Amount zone, const Damping& damping) {
  if (!started_) {
    started_ = true;
    return value_ = sample;
  }
  const bool rising = sample > value_;
  if ((rising ? sample - value_ : value_ - sample) <= zone) {
    run_.clear();
    return value_;
  }
  if (!run_.empty() && (run_.back() > value_) != rising) run_.clear();
  run_.push_back(sample);
  if (std::ssize(run_) < (rising ? damping.rise_samples : damping.fall_samples)) return value_;

  std::vector<Amount> newest(run_.end() - std::min<std::ptrdiff_t>(3, std::ssize(run_)),
                             run_.end());
  std::sort(newest.begin(), newest.end());
  run_.clear();
  return value_ = newest[newest.size() / 2];
}

}  // namespace berth
