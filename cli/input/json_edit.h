// Makes changed copies of JSON objects. Numbers are copied as strings, which Berth's decoders read
// in the same way.
#pragma once

#include <string_view>

#include "kube/objects/json_patch.h"
#include "support/json.h"

namespace berth::cli {

void CopyJson(Json value, JsonWriter& out);
// Copies every member of `object` except `left_out` into an object that the caller has begun.
void CopyMembersBut(std::string_view left_out, Json object, JsonWriter& out);

// Returns a copy of `object` whose metadata.namespace is `ns`.
absl::StatusOr<JsonDocument> InNamespace(Json object, std::string_view ns);

// Returns a copy of `document` with `patch` applied. The patch may set members of objects, and
// remove members and items.
absl::StatusOr<JsonDocument> Patched(Json document, const kube::JsonPatch& patch);

}  // namespace berth::cli
