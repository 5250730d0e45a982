// Converts amounts to and from text: Kubernetes quantities, and the units that people type in the
// configuration. Every conversion is exact. A result above 2^63 - 1 is an OutOfRange error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/status.h"
#include "core/units/resource.h"

namespace berth {

// Callers round requests up and capacities down, so that rounding never overbooks a pool.
enum class Rounding { kUp, kDown };

// Parses a Kubernetes quantity of `resource`, such as "1500m", "1.5Gi" or "2e3". A negative
// quantity is an error.
absl::StatusOr<Amount> ParseQuantity(std::string_view text, Resource resource, Rounding rounding);
// Writes the shortest quantity that is exactly `amount`, such as "3500m", "24Gi" or "200M". A
// negative amount gets a minus sign.
std::string FormatQuantity(Amount amount, Resource resource);

// Parses an amount from the configuration and converts it to `unit`. The text is a Kubernetes
// quantity ("1.5Gi"), or a number with a unit of the right dimension ("25 Gbit/s", "3.125GB/s",
// "512MiB"). An error says how to mend the text.
absl::StatusOr<Amount> ParseAmount(std::string_view text, Unit unit, Rounding rounding);
// Writes an amount for people to read, rounded to a few digits: "3.5", "23.4 GiB" or "200 MB/s".
std::string FormatAmount(Amount amount, Unit unit);

// Parses a factor that is written as "1.5" or as "150%".
absl::StatusOr<Factor> ParseFactor(std::string_view text);
std::string FormatFactor(Factor factor);

// Parses a duration such as "500ms", "3s", "2m" or "1h".
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

}  // namespace berth
