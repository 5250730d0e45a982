#include "cli/plan/sampler.h"

#include <algorithm>

namespace berth::cli {

std::optional<std::size_t> Sampler::Best(
    std::size_t count, std::size_t shortlist,
    absl::FunctionRef<std::optional<double>(std::size_t)> score) {
  const std::size_t enough = shortlist == 0 ? count : 3 * shortlist;
  std::vector<bool> tried(count);
  std::vector<std::pair<double, std::size_t>> fits;  // Scores are negated, so the least is best.
  const auto consider = [&](std::size_t at) {
    if (tried[at]) return;
    tried[at] = true;
    if (const std::optional<double> liking = score(at)) fits.emplace_back(-*liking, at);
  };
  for (const std::size_t at : favourites_) consider(at);
  std::size_t next = cursor_;
  for (std::size_t step = 0; step < count && fits.size() < enough; ++step) {
    consider(next);
    next = (next + 1) % count;
  }
  if (++pods_ % pods_per_sample_ == 0) cursor_ = next;
  if (fits.empty()) return std::nullopt;

  if (shortlist != 0 && fits.size() > shortlist) {
    std::nth_element(fits.begin(), fits.begin() + shortlist, fits.end());
    favourites_.resize(shortlist);
    for (std::size_t i = 0; i < shortlist; ++i) favourites_[i] = fits[i].second;
  }
  return std::min_element(fits.begin(), fits.end())->second;
}

}  // namespace berth::cli
