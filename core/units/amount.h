// Exact integer arithmetic on amounts of a resource. Nothing here wraps around.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>

namespace berth {

// Millicores for CPU; for everything else, whole units of the resource's type.
using Amount = std::int64_t;
inline constexpr Amount kUnlimited = std::numeric_limits<Amount>::max();

// For amounts that are not negative.
constexpr Amount SaturatingAdd(Amount a, Amount b) {
  return a > kUnlimited - b ? kUnlimited : a + b;
}
constexpr Amount SaturatingMultiply(Amount a, Amount b) {
  return b != 0 && a > kUnlimited / b ? kUnlimited : a * b;
}
constexpr Amount Excess(Amount amount, Amount over) { return amount > over ? amount - over : 0; }

// One of `parts` equal parts, rounded up so that the parts never add up to less than the whole.
constexpr Amount Share(Amount whole, Amount parts) {
  return parts == 1 ? whole : whole / parts + (whole % parts != 0 ? 1 : 0);
}

// A multiplier such as overcommit or burst, held exactly in millionths.
struct Factor {
  static constexpr std::int64_t kOne = 1'000'000;
  std::int64_t millionths = kOne;

  // amount x factor, rounded down.
  constexpr Amount Times(Amount amount) const {
    if (millionths == kOne) return amount;
    const __int128_t product = static_cast<__int128_t>(amount) * millionths / kOne;
    return product > kUnlimited ? kUnlimited : static_cast<Amount>(product);
  }

  auto operator<=>(const Factor&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace berth
