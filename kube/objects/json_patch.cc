#include "kube/objects/json_patch.h"

#include "absl/strings/str_replace.h"
#include "core/text.h"

namespace berth::kube {

void JsonPatch::Set(const std::string& parent, std::string_view key, const std::string& value) {
  const std::string escaped = absl::StrReplaceAll(std::string(key), {{"~", "~0"}, {"/", "~1"}});
  JsonWriter out;
  out.BeginObject().Field("op", "add").Field("path", parent + "/" + escaped);
  operations_.push_back(out.Key("value").Raw(value).EndObject().Take());
}

void JsonPatch::EnsureObject(const std::string& parent, std::string_view key, Json existing) {
  if (!existing.IsObject() && made_objects_.emplace(parent, key).second) Set(parent, key, "{}");
}

void JsonPatch::Remove(const std::string& pointer) {
  operations_.push_back(
      JsonWriter().BeginObject().Field("op", "remove").Field("path", pointer).EndObject().Take());
}

std::string JsonPatch::Encode() const { return "[" + Join(operations_, ",") + "]"; }

}  // namespace berth::kube
