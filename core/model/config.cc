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

}  // namespace berth
