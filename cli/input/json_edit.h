// Changed copies of objects. Numbers come out as strings, which the decoders read alike.
#pragma once

#include <string_view>

#include "support/json.h"

namespace berth::cli {

void CopyJson(Json value, JsonWriter& out);
// The members alone, into an object that the caller has begun.
void CopyMembersBut(std::string_view left_out, Json object, JsonWriter& out);

// `object` with `ns` as its metadata.namespace.
absl::StatusOr<JsonDocument> InNamespace(Json object, std::string_view ns);

}  // namespace berth::cli
