// Quantities, units, factors, durations and id lists.
#include "core/units/id_set.h"
#include "core/units/quantity.h"
#include "tests/fuzz/fuzz.h"

namespace berth {
namespace {

void CheckRounding(const absl::StatusOr<Amount>& down, const absl::StatusOr<Amount>& up) {
  if (!up.ok()) return;
  Require(down.ok() && *down >= 0 && (*up == *down || *up - 1 == *down),
          "rounding up gives the same or one more");
}

}  // namespace

void Fuzz(const std::string& input) {
  for (const Resource resource : {kCpu, kMemory, kDiskBandwidth}) {
    const auto up = ParseQuantity(input, resource, Rounding::kUp);
    CheckRounding(ParseQuantity(input, resource, Rounding::kDown), up);
    if (!up.ok()) continue;
    Require(ParseQuantity(FormatQuantity(*up, resource), resource, Rounding::kDown) == up,
            "a printed quantity reads back");
  }
  for (const Unit unit :
       {Unit::kCount, Unit::kCores, Unit::kBytes, Unit::kBytesPerSecond, Unit::kBitsPerSecond}) {
    const auto up = ParseAmount(input, unit, Rounding::kUp);
    CheckRounding(ParseAmount(input, unit, Rounding::kDown), up);
    Require(!up.ok() || !FormatAmount(*up, unit).empty(), "an amount can be printed");
  }
  if (const auto factor = ParseFactor(input); factor.ok()) {
    Require(ParseFactor(FormatFactor(*factor)) == factor, "a printed factor reads back");
  }
  if (const auto duration = ParseDuration(input); duration.ok()) {
    Require(duration->count() >= 0, "a duration is not negative");
  }
  if (const auto ids = ParseIdList(input); ids.ok()) {
    Require(ParseIdList(FormatIdList(*ids)) == ids, "a printed id list reads back");
  }
}

}  // namespace berth
