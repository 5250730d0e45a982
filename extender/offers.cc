#include "extender/offers.h"

#include <algorithm>

namespace berth::extender {
namespace {

constexpr std::size_t kMaxOffers = 512;
// A bind that takes longer will probably never come.
std::chrono::seconds HoldTime(const Applicant& pod) {
  return std::chrono::seconds(pod.awaits_volume ? 30 : 1);
}
// Only the newest offers hold room, but for those that await a volume: a burst has many of them.
constexpr std::size_t kMaxHolds = 16;

}  // namespace

void Offers::Open(const Applicant& pod, const Selection& selection) {
  Close(pod.uid);
  Offer offer{pod, Clock::now()};
  for (std::size_t i = 0; i < std::min(selection.passed.size(), kHeldNodes); ++i) {
    offer.nodes.push_back(selection.passed[i].node->id());
  }
  std::sort(offer.nodes.begin(), offer.nodes.end());
  offers_.push_front(std::move(offer));
  if (offers_.size() > kMaxOffers) offers_.pop_back();
}

void Offers::Close(const std::string& uid) {
  std::erase_if(offers_, [&](const Offer& offer) { return offer.pod.uid == uid; });
}

std::optional<Applicant> Offers::Find(const std::string& uid) const {
  for (const Offer& offer : offers_) {
    if (offer.pod.uid == uid) return offer.pod;
  }
  return std::nullopt;
}

std::optional<Clock::time_point> Offers::Contest(const Cluster& cluster, const CachedNode& node,
                                                 const Applicant& pod,
                                                 Clock::time_point now) const {
  std::optional<Node> ledger;
  Clock::time_point latest;
  for (std::size_t i = offers_.size(); i-- > 0;) {
    const Offer& offer = offers_[i];
    if (i >= kMaxHolds && !offer.pod.awaits_volume) continue;
    if (now - offer.made > HoldTime(offer.pod) ||
        !std::binary_search(offer.nodes.begin(), offer.nodes.end(), node.id()) ||
        offer.pod.uid == pod.uid) {
      continue;
    }
    if (!ledger) ledger = node.LedgerFor(pod);
    const Verdict verdict = Place(*ledger, *offer.pod.demand, cluster.policy(), cluster.volumes());
    if (const Fit* fit = std::get_if<Fit>(&verdict)) {
      ledger->Charge(*offer.pod.demand, fit->placement);
      latest = offer.made;
    }
  }
  if (!ledger || std::holds_alternative<Fit>(
                     Place(*ledger, *pod.demand, cluster.policy(), cluster.volumes()))) {
    return std::nullopt;
  }
  return latest;
}

}  // namespace berth::extender
