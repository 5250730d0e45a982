// Tells the kinds of object that Berth reads from all others. A kind is known by its API group and
// its name together, since other projects have a Node or a Job of their own.
#pragma once

#include <string>
#include <string_view>

#include "core/status.h"

namespace berth::cli {

// The type that an object states, or that it takes from the list that it is in.
struct ObjectType {
  std::string_view api_version;  // If this is empty, the kind's name alone decides.
  std::string_view kind;

  bool IsRead() const;
  // These two are for a type that is read.
  bool IsClusterScoped() const;
  bool IsWorkload() const;

  // Names a type that is not read, as in "Service" or "Node (longhorn.io/v1beta2)". The error is
  // for a misspelt kind, which must not be passed over as if it were somebody else's.
  absl::StatusOr<std::string> NameAsForeign() const;
};

}  // namespace berth::cli
