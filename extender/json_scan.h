// One pass over JSON that is too large to become a document, showing only its upper levels.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace berth::extender {

struct ScannedValue {
  enum class Kind { kNull, kString, kObject, kArray, kOther };
  // The keys from the root down to the value. That of an array's item is empty.
  std::span<const std::string> path;
  Kind kind = Kind::kOther;
  // A string's contents, valid during the call. An object or array as it stands in the input.
  std::string_view text;
};

inline constexpr std::size_t kScanDepth = 3;

// Calls `visit` at the end of each value down to kScanDepth levels below the root, and of the root.
// Stops at the first error. Refuses nesting deeper than kMaxNesting.
absl::Status ScanJson(const std::string& json,
                      absl::FunctionRef<absl::Status(const ScannedValue&)> visit);

}  // namespace berth::extender
