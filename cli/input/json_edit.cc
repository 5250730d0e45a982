#include "cli/input/json_edit.h"

namespace berth::cli {

void CopyMembersBut(std::string_view left_out, Json object, JsonWriter& out) {
  object.ForEachMember([&](std::string_view key, Json member) {
    if (key != left_out) CopyJson(member, out.Key(key));
  });
}

void CopyJson(Json value, JsonWriter& out) {
  if (value.IsObject()) {
    CopyMembersBut("", value, out.BeginObject());
    out.EndObject();
  } else if (value.IsArray()) {
    out.BeginArray();
    for (const Json item : value) CopyJson(item, out);
    out.EndArray();
  } else if (value.IsText()) {
    out.String(value.Text());
  } else {
    out.Raw(value.IsNull() ? "null" : value.Text());
  }
}

absl::StatusOr<JsonDocument> InNamespace(Json object, std::string_view ns) {
  JsonWriter out;
  CopyMembersBut("metadata", object, out.BeginObject());
  CopyMembersBut("namespace", object["metadata"], out.Key("metadata").BeginObject());
  return JsonDocument::Parse(out.Field("namespace", ns).EndObject().EndObject().Take());
}

}  // namespace berth::cli
