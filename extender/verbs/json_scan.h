// Reads JSON in one pass, without building a document, and shows the caller only the values near
// the root. A request with 5,000 whole Node objects would take too much memory as a document.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace berth::extender {

struct ScannedValue {
  enum class Kind { kNull, kString, kObject, kArray, kOther };
  // The keys from the root down to the value. An item of an array has an empty key.
  std::span<const std::string> path;
  Kind kind = Kind::kOther;
  // For a string, its contents, which are valid only during the call. For an object or an array,
  // its text in the input.
  std::string_view text;
};

inline constexpr std::size_t kScanDepth = 3;

// Calls `visit` at the end of each value down to kScanDepth levels below the root, and of the root.
// Stops at the first error. Refuses nesting deeper than kMaxNesting.
absl::Status ScanJson(const std::string& json,
                      absl::FunctionRef<absl::Status(const ScannedValue&)> visit);

}  // namespace berth::extender
