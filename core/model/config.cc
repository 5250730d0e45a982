#include "core/model/config.h"

namespace berth {

std::optional<Strategy> StrategyNamed(std::string_view name) {
  if (name == "spread") return Strategy::kSpread;
  if (name == "pack") return Strategy::kPack;
  return std::nullopt;
}

const Profile& Config::ProfileFor(const Labels& node_labels) const {
  for (const Profile& profile : profiles) {
    if (std::includes(node_labels.begin(), node_labels.end(), profile.node_selector.begin(),
                      profile.node_selector.end())) {
      return profile;
    }
  }
  static const Profile defaults;
  return defaults;
}

std::set<std::string> Config::LocalStorageClasses() const {
  std::set<std::string> classes;
  for (const Profile& profile : profiles) {
    for (const DiskSettings& disk : profile.disks)
      classes.insert(disk.storage_classes.begin(), disk.storage_classes.end());
  }
  return classes;
}

bool Config::ChargesSlots() const {
  const auto has_per_slot = [](const SettingsByResource& resources) {
    return std::ranges::any_of(resources,
                               [](const auto& each) { return each.second.per_slot > 0; });
  };
  return std::ranges::any_of(profiles, [&](const Profile& profile) {
    return has_per_slot(profile.resources) ||
           std::ranges::any_of(profile.disks, has_per_slot, &DiskSettings::resources);
  });
}

}  // namespace berth
