// The arithmetic behind quantity.h, which parses amounts without losing a digit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/units/quantity.h"

namespace berth {

// A decimal number with any number of digits. It can only be scaled and then rounded to an Amount.
// That is enough for every unit conversion: dividing by 8, for example, is multiplying by 125 x
// 10^-3.
class Decimal {
 public:
  // Removes a number from the front of `text`. Its sign, digits, fraction and exponent are each
  // optional. In "1E" and "1Ei" the E is a Kubernetes suffix and not an exponent, so it is left in
  // `text`.
  static Decimal Consume(std::string_view& text);

  bool has_digits() const { return !digits_.empty(); }
  bool has_exponent() const { return has_exponent_; }
  bool IsNegative() const;

  // Multiplies this number by multiplier x 10^exponent.
  void Scale(std::uint64_t multiplier, int exponent);
  // Returns the absolute value as a whole number, or nothing if that is greater than kUnlimited.
  std::optional<Amount> Round(Rounding rounding) const;

 private:
  std::string digits_;
  std::int64_t exponent_ = 0;
  bool minus_ = false;
  bool has_exponent_ = false;
};

}  // namespace berth
