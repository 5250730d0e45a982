#include "core/model/labels.h"

#include <algorithm>

#include "absl/strings/numbers.h"

namespace berth {

bool Requirement::HoldsFor(const Labels& labels) const {
  const auto label = labels.find(key);
  return label == labels.end() ? Accepts(std::nullopt) : Accepts(label->second);
}

bool Requirement::Accepts(std::optional<std::string_view> value) const {
  if (!value) return op == "NotIn" || op == "DoesNotExist";
  if (op == "In" || op == "NotIn") {
    return (std::find(values.begin(), values.end(), *value) != values.end()) == (op == "In");
  }
  if (op == "Gt" || op == "Lt") {
    std::int64_t number = 0;
    std::int64_t bound = 0;
    return values.size() == 1 && absl::SimpleAtoi(std::string(*value), &number) &&
           absl::SimpleAtoi(values.front(), &bound) &&
           (op == "Gt" ? number > bound : number < bound);
  }
  return op == "Exists";
}

bool AllHold(const Requirements& requirements, const Labels& labels) {
  return std::all_of(requirements.begin(), requirements.end(),
                     [&](const Requirement& requirement) { return requirement.HoldsFor(labels); });
}

void PackedLabels::Add(std::string_view key, std::string_view value) {
  if (bytes_.size() + key.size() + value.size() + 2 > kMaxBytes) return;
  bytes_.append(key).append("=").append(value).append(",");
}

std::optional<std::string_view> PackedLabels::Find(std::string_view key) const {
  for (std::string_view rest = bytes_; !rest.empty();) {
    const std::string_view label = rest.substr(0, rest.find(','));
    if (label.starts_with(key) && label.substr(key.size()).starts_with('=')) {
      return label.substr(key.size() + 1);
    }
    rest.remove_prefix(label.size() + 1);
  }
  return std::nullopt;
}

void PackedLabels::ForEach(
    absl::FunctionRef<void(std::string_view key, std::string_view value)> visit) const {
  for (std::string_view rest = bytes_; !rest.empty();) {
    const std::string_view label = rest.substr(0, rest.find(','));
    const std::size_t sign = label.find('=');
    visit(label.substr(0, sign), label.substr(sign + 1));
    rest.remove_prefix(label.size() + 1);
  }
}

bool PackedLabels::Match(const Requirements& requirements) const {
  return std::ranges::all_of(requirements, [this](const Requirement& requirement) {
    return requirement.Accepts(Find(requirement.key));
  });
}

}  // namespace berth
