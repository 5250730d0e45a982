#include "extender/room/search_limiter.h"

#include <algorithm>

namespace berth::extender {

SearchLimiter::Outcome SearchLimiter::Try(const UnschedulablePod& waiting,
                                          absl::FunctionRef<bool(const Eligibility&)> search) {
  selector_matches_left_ -= static_cast<std::ptrdiff_t>(context_.nodes.index().relations_count());
  if (selector_matches_left_ < 0 && &waiting != first_) return Outcome::kOutOfTurns;
  const Eligibility eligibility(context_, waiting);
  const auto is_alike = [&](const Eligibility& other) { return other.IsLike(eligibility); };
  if (std::ranges::any_of(hopeless_, is_alike)) return Outcome::kFruitless;
  if (node_visits_left_ <= 0) return Outcome::kOutOfTurns;
  node_visits_left_ -= node_count_;
  if (search(eligibility)) return Outcome::kFound;
  hopeless_.push_back(eligibility);
  return Outcome::kFruitless;
}

}  // namespace berth::extender
