#include "core/units/decimal.h"

namespace berth {
namespace {

bool ConsumeMinus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

std::string_view ConsumeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

Decimal Decimal::Consume(std::string_view& text) {
  Decimal number;
  number.minus_ = ConsumeMinus(text);
  number.digits_ = ConsumeDigits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view fraction = ConsumeDigits(text);
    number.digits_ += fraction;
    number.exponent_ = -std::ssize(fraction);
  }
  if (text.starts_with('e') || text.starts_with('E')) {
    std::string_view rest = text.substr(1);
    const bool minus = ConsumeMinus(rest);
    if (const std::string_view digits = ConsumeDigits(rest); !digits.empty()) {
      std::int64_t exponent = 0;
      for (const char digit : digits) {
        exponent = std::min<std::int64_t>(exponent * 10 + (digit - '0'), 1'000'000'000);
      }
      number.exponent_ += minus ? -exponent : exponent;
      number.has_exponent_ = true;
      text = rest;
    }
  }
  return number;
}

bool Decimal::IsNegative() const {
  return minus_ && digits_.find_first_not_of('0') != std::string::npos;
}

void Decimal::Scale(std::uint64_t multiplier, int exponent) {
  exponent_ += exponent;
  if (multiplier == 1) return;
  std::uint64_t carry = 0;  // Below the multiplier, which is at most 2^60: ten of them still fit.
  for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) {
    carry += (*digit - '0') * multiplier;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry != 0) digits_.insert(0, std::to_string(carry));
}

std::optional<Amount> Decimal::Round(Rounding rounding) const {
  const std::int64_t whole_digits = std::ssize(digits_) + exponent_;
  __int128_t whole = 0;
  bool fraction = false;
  for (std::int64_t at = 0; at < std::ssize(digits_) || (at < whole_digits && whole != 0); ++at) {
    const int digit = at < std::ssize(digits_) ? digits_[at] - '0' : 0;
    if (at >= whole_digits) {
      fraction |= digit != 0;
    } else if (whole = whole * 10 + digit; whole > kUnlimited) {
      return std::nullopt;
    }
  }
  if (fraction && rounding == Rounding::kUp && ++whole > kUnlimited) return std::nullopt;
  return static_cast<Amount>(whole);
}

}  // namespace berth
