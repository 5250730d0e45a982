// Writes a JSON Patch (RFC 6902).
#pragma once

#include <set>
#include <string>
#include <vector>

#include "support/json.h"

namespace berth::kube {

// Operations apply in the order in which they were added. Not thread-safe.
class JsonPatch {
 public:
  // Sets a member of the object at `parent`, a JSON Pointer such as "/spec". `key` may hold any
  // character. `value` is JSON.
  void Set(const std::string& parent, std::string_view key, const std::string& value);
  void SetText(const std::string& parent, std::string_view key, std::string_view text) {
    Set(parent, key, JsonWriter().String(text).Take());
  }
  // Adds an empty object, unless `existing`, which the document has there, is one or an earlier
  // call has added it.
  void EnsureObject(const std::string& parent, std::string_view key, Json existing);
  void Remove(const std::string& pointer);

  bool empty() const { return operations_.empty(); }
  std::string Encode() const;

 private:
  std::vector<std::string> operations_;
  std::set<std::pair<std::string, std::string>> made_objects_;
};

}  // namespace berth::kube
