#include "core/model/labels.h"

#include <algorithm>

#include "absl/strings/numbers.h"

namespace berth {

bool Requirement::HoldsFor(const Labels& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return op == "NotIn" || op == "DoesNotExist";
  if (op == "In" || op == "NotIn") {
    return (std::find(values.begin(), values.end(), label->second) != values.end()) == (op == "In");
  }
  if (op == "Gt" || op == "Lt") {
    std::int64_t value = 0;
    std::int64_t bound = 0;
    return values.size() == 1 && absl::SimpleAtoi(label->second, &value) &&
           absl::SimpleAtoi(values.front(), &bound) && (op == "Gt" ? value > bound : value < bound);
  }
  return op == "Exists";
}

bool AllHold(const Requirements& requirements, const Labels& labels) {
  return std::all_of(requirements.begin(), requirements.end(),
                     [&](const Requirement& requirement) { return requirement.HoldsFor(labels); });
}

}  // namespace berth
