#include "extender/room/whole_refusal.h"

#include <algorithm>

#include "core/placement/peer_check.h"
#include "core/text.h"

namespace berth::extender {
namespace {

constexpr std::size_t kMostSampleReasons = 4;

// The reasons that any of the pod's samples has given, so that the text soon stops changing.
std::string DescribeSamples(std::vector<Refusal>& known, const Filtered& filtered,
                            const Demand& demand) {
  for (const Filtered::Refused& refused : filtered.refused) {
    if (known.size() <= kMostSampleReasons && std::ranges::count(known, refused.refusal) == 0)
      known.push_back(refused.refusal);
  }
  std::vector<std::string> texts;
  texts.reserve(known.size());
  for (const Refusal& refusal : known) {
    texts.push_back(texts.size() < kMostSampleReasons ? Describe(refusal, demand)
                                                      : "node(s) were refused for other reasons");
  }
  return "sampled " + Join(texts, " or ");
}

}  // namespace

void RefuseWholeCluster(const RoomContext& context, const PendingPod& pod,
                        const kube::SchedulingNeeds& needs, const Candidates& sample,
                        Filtered& filtered) {
  filtered.sample_reason =
      DescribeSamples(context.unbound.SampleReasonsOf(pod.uid), filtered, *pod.demand);
  if (needs.is_too_large) return;

  const NodeTable& nodes = context.nodes;
  const std::shared_ptr<const NodeMatches> matches = nodes.index().MatchesOf(needs.rules);
  const UnboundPods::Unlisted unlisted(context.unbound, pod.uid);
  const PeerCheck peers(nodes.index(), *pod.traits, needs.rules, needs.spread);
  std::vector<std::pair<std::variant<BrokenRule, Resource>, bool>> causes;  // Of `filtered.others`.
  for (std::uint32_t id = 0; id < nodes.id_limit(); ++id) {
    const NodeMatches::Match& match = matches->of_node[id];
    const NodeTable::Summary& summary = nodes.SummaryOf(id);
    if (!summary.exists || sample.Has(id)) continue;
    std::optional<std::variant<BrokenRule, Resource>> why;
    if (!match.allowed()) {
      why = match.barred.value_or(BrokenRule::kSelector);
    } else if (const std::optional<Resource> lacking = summary.Lacks(*pod.demand)) {
      why = *lacking;
    } else if (const std::optional<BrokenRule> broken = peers.Check(id)) {
      why = *broken;
    } else {
      continue;
    }
    const std::pair cause(*why, match.allowed() && summary.lowest_priority < pod.demand->priority);
    const std::size_t group = std::ranges::find(causes, cause) - causes.begin();
    if (group == causes.size()) {
      causes.push_back(cause);
      const Resource* lacking = std::get_if<Resource>(&*why);
      filtered.others.push_back({lacking != nullptr
                                     ? "Insufficient " + std::string(lacking->name())
                                     : std::string(Describe(std::get<BrokenRule>(*why))),
                                 cause.second});
    }
    filtered.others[group].nodes.push_back(nodes.Get(id).name());
  }
}

}  // namespace berth::extender
