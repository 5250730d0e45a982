// Kubernetes labels, and the requirements on them from which selectors are made.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"

namespace berth {

using Labels = std::map<std::string, std::string>;

struct Requirement {
  std::string key;
  // One of In, NotIn, Exists, DoesNotExist, Gt and Lt. With any other operator, the requirement
  // never holds.
  std::string op;
  std::vector<std::string> values;

  bool HoldsFor(const Labels& labels) const;
  // `value` is that of the label `key`, or nothing if there is no such label.
  bool Accepts(std::optional<std::string_view> value) const;
  bool operator==(const Requirement&) const = default;
};

using Requirements = std::vector<Requirement>;

// Whether `labels` meet every requirement. An empty list of requirements always holds.
bool AllHold(const Requirements& requirements, const Labels& labels);

// Labels in one string, which takes a fifth of the memory of a map. The extender keeps those of
// every pod.
class PackedLabels {
 public:
  // A label that would take the string past this size is left out.
  static constexpr std::size_t kMaxBytes = 4096;

  void Add(std::string_view key, std::string_view value);
  // Like AllHold().
  bool Match(const Requirements& requirements) const;
  void ForEach(absl::FunctionRef<void(std::string_view key, std::string_view value)> visit) const;
  const std::string& bytes() const { return bytes_; }
  bool operator==(const PackedLabels&) const = default;

 private:
  std::optional<std::string_view> Find(std::string_view key) const;

  std::string bytes_;  // "key=value,key=value,". Kubernetes allows neither sign in a label.
};

}  // namespace berth
