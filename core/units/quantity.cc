#include "core/units/quantity.h"

#include <fmt/core.h>

#include <cmath>

#include "core/text.h"
#include "core/units/decimal.h"

namespace berth {
namespace {

constexpr std::size_t kLongestText = 128;

struct Prefix {
  std::string_view text;
  int shift = 0;     // x 2^shift
  int exponent = 0;  // x 10^exponent
};
constexpr Prefix kPrefixes[] = {{""},         {"m", 0, -3}, {"u", 0, -6}, {"n", 0, -9},
                                {"k", 0, 3},  {"M", 0, 6},  {"G", 0, 9},  {"T", 0, 12},
                                {"P", 0, 15}, {"E", 0, 18}, {"Ki", 10},   {"Mi", 20},
                                {"Gi", 30},   {"Ti", 40},   {"Pi", 50},   {"Ei", 60}};

const Prefix* FindPrefix(std::string_view text) {
  for (const Prefix& prefix : kPrefixes) {
    if (prefix.text == text) return &prefix;
  }
  return nullptr;
}

absl::Status Bad(std::string_view text, std::string_view why) {
  return Invalid(fmt::format("{} {}", Quoted(text), why));
}

absl::StatusOr<Amount> Finish(std::string_view text, const Decimal& number, Rounding rounding) {
  if (number.IsNegative()) return Bad(text, "is negative; write 0 or more");
  if (const std::optional<Amount> amount = number.Round(rounding)) return *amount;
  return absl::OutOfRangeError(Quoted(text) +
                               " is too large: it overflows 63 bits; write a smaller amount");
}

// The number at the front of configuration text; `suffix` receives what follows it.
absl::StatusOr<Decimal> LeadingNumber(std::string_view text, std::string_view& suffix) {
  if (text.size() > kLongestText) return Bad(text, "is too long for a number");
  suffix = Trim(text);
  Decimal number = Decimal::Consume(suffix);
  if (!number.has_digits()) return Bad(text, "does not start with a number");
  suffix = Trim(suffix);
  if (suffix.find_first_of("0123456789,") != std::string_view::npos) {
    return Bad(text, "is ambiguous; write one number, with a point and without separators");
  }
  return number;
}

std::string_view Example(Unit unit) {
  constexpr std::string_view kExamples[] = {
      "a count, such as 16 or 50k", "cores, such as 2 or 500m", "a size, such as 512MiB or 1.5Gi",
      "a rate, such as 200 MB/s or 25 Gbit/s", "a rate, such as 25 Gbit/s or 3.125 GB/s"};
  return kExamples[static_cast<int>(unit)];
}

bool ConsumeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// "Gbit/s" taken apart.
struct Spelling {
  enum class Base { kNone, kBytes, kBits, kBitsOrBytes };
  std::string_view prefix;
  Base base = Base::kNone;
  bool per_second = false;
};

Spelling Spell(std::string_view suffix) {
  Spelling spelling;
  // Network people mean bits by "bps", without exception; "b" and "b/s" are often typed for bytes.
  const bool bps = suffix.ends_with("bps");
  spelling.per_second =
      ConsumeSuffix(suffix, "/s") || ConsumeSuffix(suffix, "/sec") || ConsumeSuffix(suffix, "ps");
  if (ConsumeSuffix(suffix, "bit") || ConsumeSuffix(suffix, "bits")) {
    spelling.base = Spelling::Base::kBits;
  } else if (ConsumeSuffix(suffix, "B") || ConsumeSuffix(suffix, "bytes")) {
    spelling.base = Spelling::Base::kBytes;
  } else if (ConsumeSuffix(suffix, "b")) {
    spelling.base = bps ? Spelling::Base::kBits : Spelling::Base::kBitsOrBytes;
  }
  spelling.prefix = suffix == "K" && spelling.base == Spelling::Base::kBits ? "k" : Trim(suffix);
  return spelling;
}

std::string TrimZeros(std::string number) {
  if (number.find('.') == std::string::npos) return number;
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number;
}

}  // namespace

absl::StatusOr<Amount> ParseQuantity(std::string_view text, Resource resource, Rounding rounding) {
  std::string_view suffix = Trim(text);
  if (suffix.empty() || suffix.size() > kLongestText) return Bad(text, "is not a quantity");
  Decimal number = Decimal::Consume(suffix);
  const Prefix* prefix = FindPrefix(suffix);
  if (prefix == nullptr || (number.has_exponent() && !suffix.empty())) {
    return Bad(text, "is not a Kubernetes quantity, such as 500m, 2, 200M or 1.5Gi");
  }
  number.Scale(std::uint64_t{1} << prefix->shift, prefix->exponent + (resource == kCpu ? 3 : 0));
  return Finish(text, number, rounding);
}

std::string FormatQuantity(Amount amount, Resource resource) {
  if (resource == kCpu) {
    return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  }
  std::string shortest = std::to_string(amount);
  const bool bytes = resource.IsNative() || resource == kSpareMemory || resource == kDiskSpace ||
                     resource == kDiskBandwidth;
  for (const Prefix& prefix : kPrefixes) {
    if (prefix.exponent < 0 || (prefix.shift != 0 && !bytes && prefix.shift < 20)) continue;
    Amount step = Amount{1} << prefix.shift;
    for (int i = 0; i < prefix.exponent; ++i) step *= 10;
    if (amount % step != 0) continue;
    std::string text = fmt::format("{}{}", amount / step, prefix.text);
    if (text.size() < shortest.size()) shortest = std::move(text);
  }
  return shortest;
}

absl::StatusOr<Amount> ParseAmount(std::string_view text, Unit unit, Rounding rounding) {
  std::string_view suffix;
  BERTH_ASSIGN_OR_RETURN(Decimal number, LeadingNumber(text, suffix));
  if (unit == Unit::kCores && (suffix == "cores" || suffix == "core")) suffix = {};
  if (unit == Unit::kCount && !ConsumeSuffix(suffix, "IOPS")) ConsumeSuffix(suffix, "iops");

  using Base = Spelling::Base;
  const Spelling spelling = Spell(suffix);
  const bool rate = unit == Unit::kBytesPerSecond || unit == Unit::kBitsPerSecond;
  const bool data = rate || unit == Unit::kBytes;
  if (spelling.base == Base::kNone ? spelling.per_second && !rate
                                   : !data || spelling.per_second != rate) {
    return Bad(text, fmt::format("has the wrong dimension; write {}", Example(unit)));
  }
  if (spelling.base == Base::kBitsOrBytes ||
      (spelling.base == Base::kNone && spelling.per_second)) {
    return Bad(text, "is ambiguous; write B for bytes or bit for bits, as in MB/s or Mbit/s");
  }
  if (spelling.prefix == "K") return Bad(text, "is ambiguous; write k for 1000 or Ki for 1024");
  const Prefix* prefix = FindPrefix(spelling.prefix);
  if (prefix == nullptr) {
    return Bad(text, fmt::format("has an unknown unit; write {}", Example(unit)));
  }
  if (prefix->exponent < 0 && data) {
    return Bad(text, "is ambiguous: a small m means a thousandth; write M for a million");
  }

  number.Scale(std::uint64_t{1} << prefix->shift, prefix->exponent);
  if (unit == Unit::kCores) number.Scale(1, 3);
  if (spelling.base == Base::kBytes && unit == Unit::kBitsPerSecond) number.Scale(8, 0);
  if (spelling.base == Base::kBits && unit != Unit::kBitsPerSecond) number.Scale(125, -3);
  return Finish(text, number, rounding);
}

std::string FormatAmount(Amount amount, Unit unit) {
  auto value = static_cast<double>(amount);
  if (unit == Unit::kCores) return TrimZeros(fmt::format("{:.3f}", value / 1000));
  if (unit == Unit::kCount && std::abs(value) < 10'000) return std::to_string(amount);
  const bool binary = unit == Unit::kBytes;
  std::string_view prefix;
  for (const Prefix& next : kPrefixes) {
    if (binary ? next.shift == 0 : next.exponent <= 0) continue;
    if (std::abs(value) < (binary ? 1024 : 1000)) break;
    value /= binary ? 1024 : 1000;
    prefix = next.text;
  }
  const int decimals = std::abs(value) < 10 ? 2 : std::abs(value) < 100 ? 1 : 0;
  const std::string number = TrimZeros(fmt::format("{:.{}f}", value, decimals));
  if (unit == Unit::kCount) return number + std::string(prefix);
  return fmt::format("{} {}{}", number, prefix, UnitName(unit));
}

absl::StatusOr<Factor> ParseFactor(std::string_view text) {
  std::string_view suffix;
  BERTH_ASSIGN_OR_RETURN(Decimal number, LeadingNumber(text, suffix));
  if (!suffix.empty() && suffix != "%") return Bad(text, "is not a factor, such as 1.5 or 150%");
  number.Scale(1, suffix.empty() ? 6 : 4);
  BERTH_ASSIGN_OR_RETURN(const Amount millionths, Finish(text, number, Rounding::kDown));
  return Factor{millionths};
}

std::string FormatFactor(Factor factor) {
  return TrimZeros(
      fmt::format("{}.{:06}", factor.millionths / Factor::kOne, factor.millionths % Factor::kOne));
}

absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  constexpr std::pair<std::string_view, std::uint64_t> kUnits[] = {
      {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}};
  std::string_view suffix;
  BERTH_ASSIGN_OR_RETURN(Decimal number, LeadingNumber(text, suffix));
  for (const auto& [name, milliseconds] : kUnits) {
    if (suffix != name) continue;
    number.Scale(milliseconds, 0);
    BERTH_ASSIGN_OR_RETURN(const Amount count, Finish(text, number, Rounding::kUp));
    return std::chrono::milliseconds(count);
  }
  return Bad(text, "is not a duration, such as 500ms, 3s, 2m or 1h");
}

}  // namespace berth
