#include "core/units/floors.h"

namespace berth {

std::optional<std::string> WithLikelySuffix(Amount amount, Resource resource) {
  const std::string number = std::to_string(amount);
  if (resource == kDiskBandwidth && amount <= 20'000) return number + "M";
  if ((resource == kDiskIops || resource == kSpareCpu) && amount < FloorOf(resource))
    return number + "k";
  const bool is_size = resource == kDiskSpace || resource == kMemory || resource == kSpareMemory;
  if (is_size && amount <= 4'000) return number + "Gi";
  return std::nullopt;
}

}  // namespace berth
