#include "deviceplugin/report/shortfalls.h"

#include "deviceplugin/report/describe.h"

namespace berth::plugin {
namespace {

// Returns the shortfall of one account under `load`, if there is one.
std::optional<Shortfall> ShortfallUnder(Amount load, const AccountKey& key, const Node& node,
                                        const Damping& damping) {
  const auto& [scope, id, resource] = key;
  // Huge pages that a pod has are its own, whatever others do.
  if (scope == Scope::kNode || resource.IsHugePages()) return std::nullopt;
  // Berth has promised nothing of what the kubelet's static managers give out.
  if (scope == Scope::kNuma && !node.can_pin()) return std::nullopt;
  const std::optional<PoolRef> pool = node.report().FindPool(scope, id);
  const Supply* supply = pool ? FindResource(node.report().SuppliesOf(*pool), resource) : nullptr;
  if (supply == nullptr) return std::nullopt;
  Amount reserved = FindResource(node.pool(*pool), resource)->requested;
  if (resource == kDiskSpace)
    reserved = Excess(reserved, node.report().disks[pool->index].HeldForVolumes());
  const Amount available = supply->overcommit.Times(Excess(supply->physical, load));
  const Amount zone = DeadZone(*supply, damping);
  if (load <= zone || Excess(reserved, available) <= zone) return std::nullopt;
  return Shortfall{.scope = scope,
                   .pool = id,
                   .resource = resource,
                   .reserved = reserved,
                   .available = available};
}

// Each changed figure is a write to the API server, so one that has moved by less than a tenth
// stays.
std::map<std::string, Amount> Steadied(std::map<std::string, Amount> excess,
                                       const std::map<std::string, Amount>& before) {
  for (auto& [uid, amount] : excess) {
    const auto earlier = before.find(uid);
    if (earlier != before.end() && std::abs(amount - earlier->second) < amount / 10)
      amount = earlier->second;
  }
  return excess;
}

}  // namespace

void ShortfallTracker::Sample(const LoadMeter& meter, const Node& node, const Damping& damping) {
  std::map<AccountKey, Track> before = std::exchange(tracks_, {});
  for (const auto& [key, track] : before) {
    if (track.reported && track.calm < damping.fall_samples)
      tracks_[key] = {.calm = track.calm + 1, .reported = true};
  }
  for (const auto& [key, reading] : meter.latest()) {
    if (!ShortfallUnder(Excess(reading.load, reading.doubt), key, node, damping)) continue;
    Track& track = tracks_[key];
    track.streak = before[key].streak + 1;
    track.calm = 0;
    track.certain = reading.doubt == 0;
    track.excess = Steadied(reading.excess, before[key].excess);
  }
}

void ShortfallTracker::Apply(const Node& node, const Profile& profile, const Damping& damping,
                             Report& report) {
  if (report.mode == Mode::kObserve) return;
  for (auto& [key, track] : tracks_) {
    const auto& [scope, id, resource] = key;
    const std::optional<PoolRef> pool = report.FindPool(scope, id);
    const Supply* supply = pool ? FindResource(report.SuppliesOf(*pool), resource) : nullptr;
    if (supply == nullptr) {
      track.reported = false;
      continue;
    }
    std::optional<Shortfall> shortfall =
        ShortfallUnder(SaturatingAdd(supply->external, supply->unreserved), key, node, damping);
    track.reported = shortfall && (track.reported || track.streak >= damping.rise_samples);
    if (!shortfall || !track.reported) continue;
    // A capacity that is only assumed may be far too low. And a pool that is overbooked without any
    // load is so by some pod's own doing, for which its neighbours must not die.
    const bool overbooked = shortfall->reserved > supply->overcommit.Times(supply->physical);
    shortfall->evict = profile.load_evicts && report.mode == Mode::kEnforce && !supply->assumed &&
                       track.certain && !overbooked &&
                       track.streak >= damping.rise_samples + kMoreSamplesToEvict;
    if (shortfall->evict) shortfall->excess = track.excess;
    AddCondition(report, {"Reservations", "Broken", Describe(*shortfall, report)});
    report.shortfalls.push_back(*std::move(shortfall));
  }
}

}  // namespace berth::plugin
