// The pods that filter has passed and whose bind has not come yet.
//
// The scheduler begins the next pod while the last one's bind is still on its way, and does not say
// which node it chose. So an offer holds room on each of its best nodes, provisionally: it can
// delay or narrow another pod's answer, and never refuses one.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "extender/shortlist.h"

namespace berth::extender {

// Not thread-safe.
class Offers {
 public:
  // How many of a pod's best nodes are held, and checked against other holds.
  static constexpr std::size_t kHeldNodes = 64;

  // Replaces any earlier offer to the pod.
  void Open(const Applicant& pod, const Selection& selection);
  void Close(const std::string& uid);
  // The pod as filter saw it, since bind is told only its name. Old offers are dropped.
  std::optional<Applicant> Find(const std::string& uid) const;

  // None if `pod` fits `node` even if every pod that holds room there goes there. Otherwise when
  // the latest of those offers was made.
  std::optional<Clock::time_point> Contest(const Cluster& cluster, const CachedNode& node,
                                           const Applicant& pod, Clock::time_point now) const;

 private:
  struct Offer {
    Applicant pod;
    Clock::time_point made;
    std::vector<std::uint32_t> nodes;  // Sorted ids.
  };
  std::deque<Offer> offers_;  // Newest first.
};

}  // namespace berth::extender
