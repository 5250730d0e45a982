// Errors travel as absl::Status. Each layer adds what it was doing with Within(), and the layer
// that decides what happens next logs the error, once.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace berth {

// An error that means the input is wrong.
inline absl::Status Invalid(const std::string& message) {
  return absl::InvalidArgumentError(message);
}

inline std::string Message(const absl::Status& status) { return std::string(status.message()); }

// Returns the same error with "context: " in front of its message. An OK status is returned
// unchanged.
inline absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), std::string(context) + ": " + Message(status)};
}

template <typename T>
absl::StatusOr<T> Within(std::string_view context, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Within(context, result.status());
}

}  // namespace berth

// Evaluates an absl::Status, and returns it from the enclosing function if it is an error.
#define BERTH_RETURN_IF_ERROR(expression)                                                  \
  do {                                                                                     \
    if (absl::Status berth_status = (expression); !berth_status.ok()) return berth_status; \
  } while (false)

// BERTH_ASSIGN_OR_RETURN evaluates an absl::StatusOr. It returns the error from the enclosing
// function, or else moves the value into `target`.
#define BERTH_JOIN_(a, b) a##b
#define BERTH_JOIN(a, b) BERTH_JOIN_(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define BERTH_ASSIGN_OR_RETURN(target, expression)                                        \
  auto BERTH_JOIN(result_, __LINE__) = (expression);                                      \
  if (!BERTH_JOIN(result_, __LINE__).ok()) return BERTH_JOIN(result_, __LINE__).status(); \
  target = *std::move(BERTH_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
