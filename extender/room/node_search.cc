#include "extender/room/node_search.h"

#include <algorithm>
#include <tuple>

namespace berth::extender {
namespace {

// After this many wrong guesses, a pod is sent only to nodes that are likely to pass, and after the
// second number only to those that the scheduler has passed.
constexpr int kMostDoubtfulGuesses = 8;
constexpr int kMostGuesses = 32;

}  // namespace

Preferences PreferencesOf(const RoomContext& context, const PendingPod& pod,
                          const kube::SchedulingNeeds& needs) {
  if (needs.is_too_large) return {};
  const UnboundPods::Unlisted unlisted(context.unbound, pod.uid);
  return {context.nodes.index(), *pod.traits, needs.rules, needs.spread,
          context.services.SiblingsOf(*pod.traits)};
}

std::vector<std::uint32_t> NodeSearch::Narrow(
    absl::FunctionRef<bool(std::uint32_t id)> wanted) const {
  std::vector<std::uint32_t> ids;
  const RoomBound::Need need(*pod_.demand, context_.nodes.policy());
  for (std::uint32_t id = 0; id < context_.nodes.id_limit(); ++id) {
    if (wanted(id) && !context_.nodes.SummaryOf(id).bound.RulesOut(need)) ids.push_back(id);
  }
  return ids;
}

NodeSearch::Found NodeSearch::Best(std::vector<std::uint32_t> ids, const Preferences& preferences) {
  if (ids.empty()) return {};
  // Each pod starts elsewhere, or the first nodes would fill up whatever the strategy.
  std::rotate(ids.begin(), ids.begin() + std::hash<std::string>()(pod_.uid) % ids.size(),
              ids.end());
  if (!preferences.indifferent()) {
    std::ranges::stable_sort(ids, std::greater<>(),
                             [&](std::uint32_t id) { return preferences.Of(id); });
  }
  Found best;
  std::tuple<bool, float, bool, double> best_rank;
  std::size_t good = 0;
  for (const std::uint32_t id : ids) {
    const bool settled = best.node != nullptr && !best.doubtful;
    if (settled && preferences.Of(id) < preferences.Of(best.node->id())) break;
    ++visits_;
    const CachedNode& node = context_.nodes.Get(id);
    if (!node.exists() || node.LacksAllocatableFor(*pod_.demand)) continue;
    const Rating rating = node.Rate(pod_);
    const Chance chance = rating.refusal ? Chance::kNone : ChanceOn(node);
    if (chance == Chance::kNone) continue;
    const Found found{&node, node.IsCompromise(pod_), chance == Chance::kDoubtful};
    const std::tuple rank(!found.doubtful, preferences.Of(id), !found.compromise, rating.score);
    if (best.node == nullptr || rank > best_rank) {
      best = found;
      best_rank = rank;
    }
    if (!found.doubtful && !found.compromise && ++good == Candidates::kSmallestSample) break;
  }
  return best;
}

NodeSearch::Chance NodeSearch::ChanceOn(const CachedNode& node) {
  static const WrongGuesses none;
  const WrongGuesses& guesses = guesses_ != nullptr ? *guesses_ : none;
  if (passed_.Has(node.id()) && guesses.TimeOf(node.name()) < passed_.at) return Chance::kGood;
  if (needs_.rules.Check(node.traits())) return Chance::kNone;
  const Chance chance = ChanceByVolumes(node);
  const bool possible =
      chance != Chance::kNone && !BreaksPeerRule(node) &&
      guesses.count() < (chance == Chance::kGood ? kMostGuesses : kMostDoubtfulGuesses);
  if (possible && !guesses.IsTooSoonFor(node.name(), context_.now)) return chance;
  blocked_ = true;
  too_soon_ |= possible;
  return Chance::kNone;
}

bool NodeSearch::BreaksPeerRule(const CachedNode& node) {
  if (needs_.is_too_large) return false;
  if (!peers_) {
    const UnboundPods::Unlisted unlisted(context_.unbound, pod_.uid);
    peers_.emplace(context_.nodes.index(), *pod_.traits, needs_.rules, needs_.spread);
  }
  return peers_->Check(node.id()).has_value();
}

NodeSearch::Chance NodeSearch::ChanceByVolumes(const CachedNode& node) {
  const Volumes& volumes = context_.nodes.volumes();
  Chance chance = Chance::kGood;
  for (const std::string& key : pod_.claims) {
    const auto claim = volumes.claims.find(key);
    if (claim == volumes.claims.end() || claim->second.deleting) return Chance::kNone;
    if (volumes.TiesToNode(key) && node.report() != nullptr &&
        volumes.AreAllOn({&key, 1}, *node.report())) {
      continue;
    }
    // A network volume, or a provisioner, often serves only some zones.
    if (volumes.TiesToNode(key) || !IsInSampledZone(node)) chance = Chance::kDoubtful;
    if (!claim->second.volume.empty()) continue;
    if (!static_classes_) {
      static_classes_.emplace();
      for (const auto& [name, volume] : volumes.volumes) {
        if (volume.claim.empty()) static_classes_->insert(volume.storage_class);
      }
    }
    // A class that has free local volumes usually has no provisioner.
    if (static_classes_->contains(claim->second.storage_class) &&
        (node.report() == nullptr || volumes.CandidatesFor(key, *node.report()).names.empty())) {
      chance = Chance::kDoubtful;
    }
  }
  return chance;
}

bool NodeSearch::IsInSampledZone(const CachedNode& node) {
  if (sampled_zones_.empty()) {
    for (std::uint32_t id = 0; id < context_.nodes.id_limit(); ++id) {
      if (passed_.Has(id)) sampled_zones_.insert(context_.nodes.Get(id).zone());
    }
  }
  return sampled_zones_.contains(node.zone());
}

}  // namespace berth::extender
