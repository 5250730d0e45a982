#include "deviceplugin/state/assignment.h"

namespace berth::plugin {

void Assignment::Hold(Scope kind, const SlotIds& ids) {
  slots[kind].insert(ids.begin(), ids.end());
  if (kind == Scope::kNuma &&
      (placement.numa_nodes.empty() || (pod && pod->demand.FollowsDevices())))
    return;
  SetPools(placement, kind, ActualPools(PoolsOf(placement, kind), slots[kind]));
}

std::string EncodeAssignments(const Assignments& assignments) {
  JsonWriter out;
  out.BeginObject().Key("format").Int(1).Key("pods").BeginObject();
  for (const auto& [uid, assignment] : assignments) {
    out.Key(uid).BeginObject().Key("placement").Raw(kube::EncodePlacement(assignment.placement));
    out.Key("numaSlots").Strings(assignment.slots[Scope::kNuma]);
    out.Key("diskSlots").Strings(assignment.slots[Scope::kDisk]).Key("diskPaths").BeginObject();
    for (const auto& [id, path] : assignment.disk_paths) out.Field(id, path);
    out.EndObject();
    if (!assignment.exclusive_cpus.empty())
      out.Field("exclusiveCpus", FormatIdList(assignment.exclusive_cpus));
    out.EndObject();
  }
  return out.EndObject().EndObject().Take();
}

absl::StatusOr<Assignments> DecodeAssignments(std::string text) {
  BERTH_ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(std::move(text)));
  if (document.root()["format"].Integer() != 1) return Invalid("it is not in format 1");
  Assignments assignments;
  document.root()["pods"].ForEachMember([&](std::string_view uid, Json object) {
    const std::optional<Placement> placement = kube::DecodePlacement(object["placement"]);
    if (!placement) return;
    Assignment& assignment = assignments[std::string(uid)] = {*placement};
    assignment.exclusive_cpus = ParseIdList(object["exclusiveCpus"].Text()).value_or(IdSet());
    for (const Json id : object["numaSlots"]) assignment.slots[Scope::kNuma].insert(id.String());
    for (const Json id : object["diskSlots"]) assignment.slots[Scope::kDisk].insert(id.String());
    object["diskPaths"].ForEachMember([&](std::string_view id, Json path) {
      assignment.disk_paths[std::string(id)] = path.String();
    });
  });
  return assignments;
}

}  // namespace berth::plugin
