// Amounts as text: Kubernetes quantities, and the units that people type in configuration.
// All conversions are exact; a result past 2^63 - 1 is OutOfRange, never a wrapped number.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/status.h"
#include "core/units/resource.h"

namespace berth {

// Requests round up and capacities down, so that rounding never overbooks.
enum class Rounding { kUp, kDown };

// A Kubernetes quantity ("1500m", "1.5Gi", "2e3") of `resource`. Negative amounts are errors.
absl::StatusOr<Amount> ParseQuantity(std::string_view text, Resource resource, Rounding rounding);
// The shortest exact quantity: "3500m", "24Gi", "200M". A negative amount has a sign.
std::string FormatQuantity(Amount amount, Resource resource);

// An amount in `unit`, from a quantity or from a number with any unit that converts to it:
// "25 Gbit/s", "3.125GB/s", "512MiB", "1.5Gi", "500m". The error says how to mend the text.
absl::StatusOr<Amount> ParseAmount(std::string_view text, Unit unit, Rounding rounding);
// For people, rounded to a few digits: "3.5", "23.4 GiB", "200 MB/s".
std::string FormatAmount(Amount amount, Unit unit);

// "1.5" or "150%".
absl::StatusOr<Factor> ParseFactor(std::string_view text);
std::string FormatFactor(Factor factor);

// "500ms", "3s", "2m" or "1h".
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

}  // namespace berth
