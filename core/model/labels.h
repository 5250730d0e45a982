// Kubernetes' labels, and requirements on them.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace berth {

using Labels = std::map<std::string, std::string>;

struct Requirement {
  std::string key;
  std::string op;  // In, NotIn, Exists, DoesNotExist, Gt or Lt. Any other holds for nothing.
  std::vector<std::string> values;

  bool HoldsFor(const Labels& labels) const;
  bool operator==(const Requirement&) const = default;
};

using Requirements = std::vector<Requirement>;

bool AllHold(const Requirements& requirements, const Labels& labels);

}  // namespace berth
