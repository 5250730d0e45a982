#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/units/quantity.h"

namespace berth {

// A decimal number of any precision, which can only be scaled and then rounded to an Amount. Every
// unit conversion is such a scaling (an eighth is 125 thousandths), so none loses a digit.
class Decimal {
 public:
  // Takes a sign, digits, a fraction and an exponent off the front of `text`; each is optional.
  // The E of "1E" and "1Ei" is a suffix, and stays.
  static Decimal Consume(std::string_view& text);

  bool has_digits() const { return !digits_.empty(); }
  bool has_exponent() const { return has_exponent_; }
  bool IsNegative() const;

  // Multiplies by multiplier x 10^exponent.
  void Scale(std::uint64_t multiplier, int exponent);
  // The magnitude; none if it is past kUnlimited.
  std::optional<Amount> Round(Rounding rounding) const;

 private:
  std::string digits_;
  std::int64_t exponent_ = 0;
  bool minus_ = false;
  bool has_exponent_ = false;
};

}  // namespace berth
