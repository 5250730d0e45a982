#include "kube/objects/placement_json.h"

#include "core/model/report.h"
#include "core/units/quantity.h"

namespace berth::kube {
namespace {

// Returns -1 unless `number` is a whole number from 0 up.
int NaturalNumber(Json number) {
  const std::int64_t value = number.Integer().value_or(-1);
  return value < 0 || value > INT32_MAX ? -1 : static_cast<int>(value);
}

std::optional<Grant> DecodeGrant(Json object) {
  const int numa_node = NaturalNumber(object["numaNode"]);
  const std::optional<Resource> resource = Resource::NamedByPod(object["resource"].Text());
  if (numa_node < 0 || !resource) return std::nullopt;
  const auto amount = ParseQuantity(object["amount"].Text(), *resource, Rounding::kUp);
  return amount.ok() ? std::optional(Grant{numa_node, *resource, *amount}) : std::nullopt;
}

}  // namespace

std::string EncodePlacement(const Placement& placement) {
  JsonWriter out;
  out.BeginObject().Key("numaNodes").Ints(placement.numa_nodes);
  out.Key("disks").Strings(placement.disks);
  if (!placement.volume_disks.empty()) out.Key("volumeDisks").Strings(placement.volume_disks);
  if (!placement.possible.empty()) {
    out.Key("possibleNumaNodes").BeginArray();
    for (const auto& [id, parts] : placement.possible)
      out.BeginObject().Key("id").Int(id).Key("parts").Int(parts).EndObject();
    out.EndArray();
  }
  if (!placement.grants.empty()) {
    out.Key("grants").BeginArray();
    for (const auto& [numa_node, resource, amount] : placement.grants) {
      out.BeginObject().Key("numaNode").Int(numa_node).Field("resource", resource.name());
      out.Field("amount", FormatQuantity(amount, resource)).EndObject();
    }
    out.EndArray();
  }
  return out.EndObject().Take();
}

std::optional<Placement> DecodePlacement(Json object) {
  if (!object.IsObject()) return std::nullopt;
  for (const char* key : {"numaNodes", "disks", "volumeDisks", "possibleNumaNodes", "grants"}) {
    const Json list = object[key];
    if ((!list.IsNull() && !list.IsArray()) || list.size() > kMaxPools) return std::nullopt;
  }
  Placement placement;
  for (const Json id : object["numaNodes"]) {
    if (placement.numa_nodes.emplace_back(NaturalNumber(id)) < 0) return std::nullopt;
  }
  for (const Json id : object["disks"]) placement.disks.push_back(id.String());
  for (const Json id : object["volumeDisks"]) placement.volume_disks.push_back(id.String());
  for (const Json item : object["possibleNumaNodes"]) {
    const PossibleNumaNode numa{NaturalNumber(item["id"]), NaturalNumber(item["parts"])};
    if (numa.id < 0 || numa.parts < 1) return std::nullopt;
    placement.possible.push_back(numa);
  }
  for (const Json item : object["grants"]) {
    const std::optional<Grant> grant = DecodeGrant(item);
    if (!grant) return std::nullopt;
    placement.grants.push_back(*grant);
  }
  return placement;
}

}  // namespace berth::kube
