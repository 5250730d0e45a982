// Kubernetes labels, and the requirements on them from which selectors are made.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace berth {

using Labels = std::map<std::string, std::string>;

struct Requirement {
  std::string key;
  // One of In, NotIn, Exists, DoesNotExist, Gt and Lt. With any other operator, the requirement
  // never holds.
  std::string op;
  std::vector<std::string> values;

  bool HoldsFor(const Labels& labels) const;
  bool operator==(const Requirement&) const = default;
};

using Requirements = std::vector<Requirement>;

// Whether `labels` meet every requirement. An empty list of requirements always holds.
bool AllHold(const Requirements& requirements, const Labels& labels);

}  // namespace berth
