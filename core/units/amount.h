// Exact integer arithmetic on amounts of a resource. A result that would overflow becomes
// kUnlimited instead of wrapping around.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>

namespace berth {

// An amount of CPU is in millicores. Any other amount is in whole units of its resource's type,
// such as bytes or bytes per second.
using Amount = std::int64_t;
inline constexpr Amount kUnlimited = std::numeric_limits<Amount>::max();

// The arguments of these two must not be negative.
constexpr Amount SaturatingAdd(Amount a, Amount b) {
  return a > kUnlimited - b ? kUnlimited : a + b;
}
constexpr Amount SaturatingMultiply(Amount a, Amount b) {
  return b != 0 && a > kUnlimited / b ? kUnlimited : a * b;
}
// By how much `amount` exceeds `over`, or 0 if it does not.
constexpr Amount Excess(Amount amount, Amount over) { return amount > over ? amount - over : 0; }

// Divides `whole` into `parts` equal parts and returns one. It rounds up, so that the parts never
// add up to less than the whole.
constexpr Amount Share(Amount whole, Amount parts) {
  return parts == 1 ? whole : whole / parts + (whole % parts != 0 ? 1 : 0);
}

// A multiplier, such as an overcommit or burst setting. It is held exactly, in millionths, and is 1
// by default.
struct Factor {
  static constexpr std::int64_t kOne = 1'000'000;
  std::int64_t millionths = kOne;

  // Multiplies `amount` by this factor and rounds down.
  constexpr Amount Times(Amount amount) const {
    if (millionths == kOne) return amount;
    const __int128_t product = static_cast<__int128_t>(amount) * millionths / kOne;
    return product > kUnlimited ? kUnlimited : static_cast<Amount>(product);
  }

  auto operator<=>(const Factor&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace berth
