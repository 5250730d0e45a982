#include "cli/input/json_edit.h"

#include "absl/strings/str_replace.h"

namespace berth::cli {
namespace {

// Copies `value`, with the operation applied at `pointer` below it.
void CopyChanged(Json value, std::string_view pointer, Json operation, JsonWriter& out) {
  const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
  const std::string step =
      absl::StrReplaceAll(std::string(pointer.substr(1, end - 1)), {{"~1", "/"}, {"~0", "~"}});
  const std::string_view rest = pointer.substr(end);
  if (value.IsArray()) {
    out.BeginArray();
    int position = 0;
    for (const Json item : value) {
      if (std::to_string(position++) != step) {
        CopyJson(item, out);
      } else if (!rest.empty()) {
        CopyChanged(item, rest, operation, out);
      }
    }
    out.EndArray();
    return;
  }
  CopyMembersBut(step, value, out.BeginObject());
  if (!rest.empty()) {
    CopyChanged(value[step], rest, operation, out.Key(step));
  } else if (operation["op"].Text() == "add") {
    CopyJson(operation["value"], out.Key(step));
  }
  out.EndObject();
}

}  // namespace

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

absl::StatusOr<JsonDocument> Patched(Json document, const kube::JsonPatch& patch) {
  BERTH_ASSIGN_OR_RETURN(const JsonDocument operations, JsonDocument::Parse(patch.Encode()));
  JsonWriter copy;
  CopyJson(document, copy);
  BERTH_ASSIGN_OR_RETURN(JsonDocument patched, JsonDocument::Parse(copy.Take()));
  for (const Json operation : operations.root()) {
    JsonWriter out;
    CopyChanged(patched.root(), operation["path"].Text(), operation, out);
    BERTH_ASSIGN_OR_RETURN(patched, JsonDocument::Parse(out.Take()));
  }
  return patched;
}

}  // namespace berth::cli
