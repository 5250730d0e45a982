#include "core/units/floors.h"

namespace berth {

std::optional<std::string> WithLikelySuffix(Amount amount, Resource resource) {
  const std::string number = std::to_string(amount);
  if (resource == kDiskBandwidth && amount <= 20'000) return number + "M";
  if (resource == kDiskIops && amount < FloorOf(kDiskIops)) return number + "k";
  if ((resource == kDiskSpace || resource == kMemory) && amount <= 4'000) return number + "Gi";
  return std::nullopt;
}

}  // namespace berth
