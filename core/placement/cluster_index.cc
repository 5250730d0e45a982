#include "core/placement/cluster_index.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace berth {
namespace {

// At 5,000 nodes, one label's domains take 20 KB, and one set of rules' matches 60 KB.
constexpr std::size_t kRememberedLabels = 256;
constexpr std::size_t kRememberedRules = 64;

// Two bits of a Bloom filter.
std::uint64_t Feature(std::size_t hash) {
  return std::uint64_t{1} << (hash & 63) | std::uint64_t{1} << (hash >> 6 & 63);
}
std::uint64_t LabelFeature(std::string_view key, std::string_view value) {
  return Feature(absl::HashOf(key, value));
}
std::uint64_t NamespaceFeature(std::string_view ns) { return LabelFeature("", ns); }

std::uint64_t FeaturesOf(const PodTraits& pod) {
  std::uint64_t features = NamespaceFeature(pod.ns) | Feature(pod.controller);
  pod.labels.ForEach(
      [&](std::string_view key, std::string_view value) { features |= LabelFeature(key, value); });
  return features;
}

// The features that every selected pod has.
std::uint64_t FeaturesOf(const PodSelector& selector) {
  std::uint64_t features = selector.controller != 0 ? Feature(selector.controller) : 0;
  if (selector.namespaces.size() == 1) features |= NamespaceFeature(selector.namespaces.front());
  for (const Requirement& label : selector.labels) {
    if (label.op == "In" && label.values.size() == 1)
      features |= LabelFeature(label.key, label.values.front());
  }
  return features;
}

std::uint64_t FeaturesOf(const PodRelations& relations) {
  std::uint64_t features = UINT64_MAX;
  for (const auto* terms : {&relations.affinity, &relations.anti_affinity, &relations.preferred}) {
    for (const PodTerm& term : *terms) features &= FeaturesOf(term.pods);
  }
  return features;
}

template <typename Groups, typename Key>
void RemoveSpot(Groups& groups, const Key* key, ClusterIndex::Spot spot) {
  const auto group = groups.find(key);
  auto& spots = group->second.spots;
  // A pod that is not bound yet was added last, and is removed soonest.
  *std::find(spots.rbegin(), spots.rend(), spot) = spots.back();
  spots.pop_back();
  if (spots.empty()) groups.erase(group);
}

// Looks `key` up in a short list whose most recently used entry comes first.
template <typename Entries, typename Key, typename Compute>
auto Remembered(Entries& entries, std::size_t most, const Key& key, Compute compute) {
  auto found = std::ranges::find(entries, key, &Entries::value_type::first);
  if (found == entries.end()) {
    if (entries.size() == most) entries.pop_back();
    found = entries.emplace(entries.end(), key, compute());
  }
  std::rotate(entries.begin(), found, found + 1);
  return entries.front().second;
}

}  // namespace

void ClusterIndex::NodesChanged(std::size_t node_limit, const Labels& labels) {
  for (const auto& [key, value] : labels) label_keys_.insert(key);
  node_limit_ = node_limit;
  domains_.clear();
  matches_.clear();
}

void ClusterIndex::AddPod(const PodTraits& traits, Spot spot) {
  Group& replicas = by_traits_[&traits];
  if (replicas.spots.empty()) replicas.features = FeaturesOf(traits);
  replicas.spots.push_back(spot);
  if (traits.relations == nullptr) return;
  Group& related = by_relations_[traits.relations.get()];
  if (related.spots.empty()) {
    related.features = FeaturesOf(*traits.relations);
    related.has_ports = !traits.relations->host_ports.empty();
  }
  related.spots.push_back(spot);
}

void ClusterIndex::RemovePod(const PodTraits& traits, Spot spot) {
  RemoveSpot(by_traits_, &traits, spot);
  if (traits.relations != nullptr) RemoveSpot(by_relations_, traits.relations.get(), spot);
}

std::shared_ptr<const Domains> ClusterIndex::DomainsOf(const std::string& label) const {
  return Remembered(domains_, kRememberedLabels, IsLabel(label) ? label : "", [&] {
    auto domains = std::make_shared<Domains>();
    domains->of_node.resize(node_limit_, Domains::kNone);
    absl::flat_hash_map<std::string_view, std::uint32_t> by_value;
    for (std::size_t id = 0; id < node_limit_; ++id) {
      const std::optional<NodeTraits> node = lookup_(id);
      if (!node) continue;
      const auto value = node->labels.find(label);
      if (value == node->labels.end()) continue;
      domains->of_node[id] = by_value.try_emplace(value->second, by_value.size() + 1).first->second;
    }
    domains->count = by_value.size();
    return domains;
  });
}

std::shared_ptr<const NodeMatches> ClusterIndex::MatchesOf(const NodeRules& rules) const {
  return Remembered(matches_, kRememberedRules, rules, [&] {
    auto matches = std::make_shared<NodeMatches>();
    matches->of_node.resize(node_limit_);
    for (std::size_t id = 0; id < node_limit_; ++id) {
      const std::optional<NodeTraits> node = lookup_(id);
      if (!node) continue;
      const NodeMatches::Match match = {rules.Selects(*node), rules.CheckTaints(*node),
                                        rules.CountSoftTaints(*node), rules.WeightOf(*node)};
      matches->of_node[id] = match;
      if (!match.allowed()) continue;
      matches->most_soft_taints = std::max(matches->most_soft_taints, match.soft_taints);
      matches->most_weight = std::max(matches->most_weight, match.weight);
    }
    return matches;
  });
}

void ClusterIndex::ForEachPod(const PodSelector& selector,
                              absl::FunctionRef<void(const PodTraits&, Spots)> visit) const {
  const std::uint64_t wanted = FeaturesOf(selector);
  for (const auto& [traits, group] : by_traits_) {
    if ((wanted & ~group.features) == 0 && traits->Matches(selector)) visit(*traits, group.spots);
  }
}

void ClusterIndex::ForEachRelated(const PodTraits& pod,
                                  absl::FunctionRef<void(const PodRelations&, Spots)> visit) const {
  const std::uint64_t features = FeaturesOf(pod);
  const bool has_ports = pod.relations != nullptr && !pod.relations->host_ports.empty();
  for (const auto& [relations, group] : by_relations_) {
    if ((group.features & ~features) == 0 || (has_ports && group.has_ports))
      visit(*relations, group.spots);
  }
}

}  // namespace berth
