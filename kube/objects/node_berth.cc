#include "kube/objects/node_berth.h"

#include <fmt/core.h>

#include "absl/time/time.h"
#include "core/text.h"
#include "core/units/quantity.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

absl::Status ReadAmount(Json object, std::string_view key, Resource resource, Rounding rounding,
                        Amount& amount) {
  if (object[key].IsNull()) return absl::OkStatus();
  BERTH_ASSIGN_OR_RETURN(amount,
                         Within(key, ParseQuantity(object[key].Text(), resource, rounding)));
  return absl::OkStatus();
}

absl::Status ReadFactor(Json object, std::string_view key, Factor& factor) {
  if (object[key].IsNull()) return absl::OkStatus();
  BERTH_ASSIGN_OR_RETURN(factor, Within(key, ParseFactor(object[key].Text())));
  return absl::OkStatus();
}

absl::Status CheckList(Json object, std::string_view key) {
  if (!object[key].IsNull() && !object[key].IsArray()) {
    return Invalid(fmt::format("{} must be a list", key));
  }
  if (object[key].size() > kMaxPools) {
    return Invalid(fmt::format("{} has more than the limit of {} items", key, kMaxPools));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> ReadNumber(Json number) {
  const std::optional<std::int64_t> value = number.Integer();
  if (value && *value >= 0 && *value <= INT32_MAX) return static_cast<int>(*value);
  return Invalid(Quoted(number.Text()) + " is not a whole number from 0 up");
}

absl::StatusOr<std::vector<int>> ReadNumbers(Json object, std::string_view key) {
  BERTH_RETURN_IF_ERROR(CheckList(object, key));
  std::vector<int> numbers;
  numbers.reserve(object[key].size());
  for (const Json item : object[key]) {
    BERTH_ASSIGN_OR_RETURN(numbers.emplace_back(), Within(key, ReadNumber(item)));
  }
  return numbers;
}

absl::Status ReadSupply(Json object, Supply& supply) {
  const Resource resource = supply.resource;
  if (object["physical"].IsNull()) return Invalid("physical is missing");
  BERTH_RETURN_IF_ERROR(ReadAmount(object, "physical", resource, Rounding::kDown, supply.physical));
  BERTH_RETURN_IF_ERROR(ReadAmount(object, "offered", resource, Rounding::kDown, supply.offered));
  BERTH_RETURN_IF_ERROR(ReadAmount(object, "external", resource, Rounding::kUp, supply.external));
  BERTH_RETURN_IF_ERROR(
      ReadAmount(object, "unreserved", resource, Rounding::kUp, supply.unreserved));
  BERTH_RETURN_IF_ERROR(ReadAmount(object, "perSlot", resource, Rounding::kUp, supply.per_slot));
  BERTH_RETURN_IF_ERROR(ReadFactor(object, "overcommit", supply.overcommit));
  BERTH_RETURN_IF_ERROR(ReadFactor(object, "burst", supply.burst));
  if (const std::string_view unit = object["unit"].Text(); !unit.empty()) {
    // No declared type is in cores, so a unit from a later release contradicts them all.
    supply.unit = UnitNamed(unit).value_or(Unit::kCores);
  }
  supply.assumed = object["assumed"].Bool().value_or(false);
  return absl::OkStatus();
}

absl::StatusOr<Supplies> ReadSupplies(Json pool) {
  const Json resources = pool["resources"];
  if ((!resources.IsNull() && !resources.IsObject()) || resources.size() > 256) {
    return Invalid("resources must be a map of at most 256 names");
  }
  Supplies supplies;
  supplies.reserve(resources.size());
  BERTH_RETURN_IF_ERROR(Within("resources", resources.TryEachMember([&](std::string_view name,
                                                                        Json object) {
    return Within(name, ReadSupply(object, supplies.emplace_back(Supply{Resource::Named(name)})));
  })));
  return supplies;
}

absl::Status ReadNumaNode(Json object, NumaNode& numa) {
  BERTH_ASSIGN_OR_RETURN(numa.id, Within("id", ReadNumber(object["id"])));
  numa.cpus = object["cpus"].Text();
  BERTH_ASSIGN_OR_RETURN(numa.distances, ReadNumbers(object, "distances"));
  BERTH_ASSIGN_OR_RETURN(numa.resources, ReadSupplies(object));
  numa.threads_per_core = std::max(ReadNumber(object["threadsPerCore"]).value_or(1), 1);
  if (object["kubelet"].size() > 256) return Invalid("kubelet must be a map of at most 256 names");
  return Within("kubelet", object["kubelet"].TryEachMember([&](std::string_view name, Json counts) {
    KubeletSupply& supply = numa.kubelet.emplace_back(KubeletSupply{Resource::Named(name)});
    absl::Status read = ReadAmount(counts, "total", supply.resource, Rounding::kDown, supply.total);
    read.Update(ReadAmount(counts, "free", supply.resource, Rounding::kDown, supply.free));
    return Within(name, read);
  }));
}

absl::Status ReadDisk(Json object, Disk& disk) {
  disk.id = object["id"].Text();
  if (disk.id.empty()) return Invalid("id is missing");
  disk.path = object["path"].Text();
  disk.device = object["device"].Text();
  disk.disk_class = object["class"].Text();
  disk.is_default = object["default"].Bool().value_or(false);
  disk.scratch = object["scratch"].Bool().value_or(true);
  disk.healthy = object["healthy"].Bool().value_or(true);
  disk.reason = object["reason"].Text();
  for (const Json name : object["storageClasses"]) disk.storage_classes.push_back(name.String());
  BERTH_ASSIGN_OR_RETURN(disk.numa_nodes, ReadNumbers(object, "numaNodes"));
  BERTH_ASSIGN_OR_RETURN(disk.resources, ReadSupplies(object));
  return Within("holds", object["holds"].TryEachMember([&](std::string_view uid, Json) {
    return ReadAmount(object["holds"], uid, kDiskSpace, Rounding::kUp,
                      disk.holds[std::string(uid)]);
  }));
}

template <typename Item>
absl::Status ReadPools(Json status, std::string_view key, absl::Status (*read)(Json, Item&),
                       std::vector<Item>& items) {
  BERTH_RETURN_IF_ERROR(CheckList(status, key));
  items.reserve(status[key].size());
  std::set<decltype(Item::id)> ids;
  for (const Json object : status[key]) {
    absl::Status result = read(object, items.emplace_back());
    if (result.ok() && !ids.insert(items.back().id).second) result = Invalid("its id is repeated");
    if (!result.ok()) return Within(fmt::format("{}[{}]", key, items.size() - 1), result);
  }
  return absl::OkStatus();
}

std::map<std::string, std::string> ReadTexts(Json object) {
  std::map<std::string, std::string> texts;
  object.ForEachMember([&](std::string_view key, Json text) { texts.emplace(key, text.Text()); });
  return texts;
}

absl::Status ReadShortfall(Json object, Shortfall& shortfall) {
  shortfall.scope = object["scope"].Text() == "numa" ? Scope::kNuma : Scope::kDisk;
  shortfall.pool = object["pool"].Text();
  shortfall.resource = Resource::Named(object["resource"].Text());
  shortfall.evict = object["evict"].Bool().value_or(false);
  const auto read = [&](Json from, std::string_view key, Amount& amount) {
    return ReadAmount(from, key, shortfall.resource, Rounding::kDown, amount);
  };
  BERTH_RETURN_IF_ERROR(read(object, "reserved", shortfall.reserved));
  BERTH_RETURN_IF_ERROR(read(object, "available", shortfall.available));
  return object["excess"].TryEachMember([&](std::string_view uid, Json) {
    return read(object["excess"], uid, shortfall.excess[std::string(uid)]);
  });
}

// A reason from a later release is passed over.
void ReadReclaims(Json status, Report& report) {
  for (const Json object : status["reclaims"]) {
    for (const Reclaim::Reason reason : Reclaim::kReasons) {
      if (object["reason"].Text() == ReasonName(reason))
        report.reclaims.push_back({object["uid"].String(), reason, object["message"].String()});
    }
  }
  status["takenBack"].ForEachMember([&](std::string_view reason, Json count) {
    report.taken_back.emplace(reason, std::max<Amount>(count.Integer().value_or(0), 0));
  });
}

absl::StatusOr<Report> ReadReport(Json status) {
  Report report;
  report.profile = status["profile"].Text();
  if (const std::string_view name = status["mode"].Text(); !name.empty()) {
    const std::optional<Mode> mode = ModeNamed(name);
    if (!mode) return Invalid("mode " + Quoted(name) + " is not observe, schedule or enforce");
    report.mode = *mode;
  }
  report.load_only_scores = status["outsideLoad"].Text() == "score";
  report.numa_refusal = status["numaRefusal"].Text();
  report.single_numa_node = status["singleNumaNode"].Bool().value_or(false);
  report.plugin_stopping = status["pluginStopping"].Bool().value_or(false);
  report.disk_limits = status["diskLimits"].Bool().value_or(true);
  const Json plugin = status["plugin"];
  report.plugin = {plugin["namespace"].String(), plugin["name"].String(),
                   ReadNumber(plugin["port"]).value_or(0)};
  BERTH_ASSIGN_OR_RETURN(report.resources, ReadSupplies(status));
  BERTH_RETURN_IF_ERROR(ReadPools(status, "numaNodes", ReadNumaNode, report.numa_nodes));
  BERTH_RETURN_IF_ERROR(ReadPools(status, "disks", ReadDisk, report.disks));
  status["placements"].ForEachMember([&](std::string_view uid, Json object) {
    if (auto placement = DecodePlacement(object)) report.placements.emplace(uid, *placement);
  });
  BERTH_RETURN_IF_ERROR(
      Within("exclusive", status["exclusive"].TryEachMember([&](std::string_view uid, Json object) {
        ExclusiveCpus& own = report.exclusive[std::string(uid)] = {object["cpus"].String()};
        return ReadAmount(object, "external", kCpu, Rounding::kUp, own.external);
      })));
  report.volumes = ReadTexts(status["volumes"]);
  report.unenforced = ReadTexts(status["unenforced"]);
  for (const Json object : status["overruns"]) {
    Overrun overrun{.uid = object["uid"].String(),
                    .disk = object["disk"].String(),
                    .below_floor = object["belowFloor"].Bool().value_or(false),
                    .inodes = std::max<Amount>(object["inodes"].Integer().value_or(0), 0)};
    absl::Status read = ReadAmount(object, "used", kDiskSpace, Rounding::kUp, overrun.used);
    read.Update(ReadAmount(object, "requested", kDiskSpace, Rounding::kUp, overrun.requested));
    BERTH_RETURN_IF_ERROR(Within("overruns", read));
    report.overruns.push_back(std::move(overrun));
  }
  ReadReclaims(status, report);
  BERTH_RETURN_IF_ERROR(CheckList(status, "shortfalls"));
  for (const Json object : status["shortfalls"]) {
    BERTH_RETURN_IF_ERROR(
        Within("shortfalls", ReadShortfall(object, report.shortfalls.emplace_back())));
  }
  for (const Json object : status["conditions"]) {
    if (object["status"].Text() == "True") continue;
    report.conditions.push_back(
        {object["type"].String(), object["reason"].String(), object["message"].String()});
  }
  return report;
}

}  // namespace

absl::StatusOr<NodeBerth> DecodeNodeBerth(Json object) {
  const Json metadata = object["metadata"];
  const Json status = object["status"];
  NodeBerth berth{.name = metadata["name"].String(),
                  .resource_version = metadata["resourceVersion"].String(),
                  .observed_at = ParseTime(status["observedAt"].Text()),
                  .holds = metadata["annotations"][kHoldsAnnotation].String()};
  for (const Json owner : metadata["ownerReferences"]) {
    if (owner["kind"].Text() == "Node") berth.node_uid = owner["uid"].Text();
  }
  for (const Json manager : metadata["managedFields"]) {
    if (manager["fieldsV1"]["f:status"].IsNull()) continue;
    berth.written_at = std::max(berth.written_at, ParseTime(manager["time"].Text()));
  }
  if (status.size() > 0) {
    BERTH_ASSIGN_OR_RETURN(berth.report, Within("status", ReadReport(status)));
  }
  return berth;
}

std::set<std::string> UnknownReportKeys(Json object) {
  std::set<std::string> unknown;
  const auto check = [&](Json map, std::string_view known) {
    const std::vector<std::string_view> keys = Split(known);
    map.ForEachMember([&](std::string_view key, Json) {
      if (std::ranges::count(keys, key) == 0) unknown.emplace(key);
    });
  };
  const auto check_pool = [&](Json pool, std::string_view known) {
    check(pool, known);
    pool["resources"].ForEachMember([&](std::string_view, Json supply) {
      check(supply, "physical offered external unreserved perSlot overcommit burst unit assumed");
    });
  };
  const Json status = object["status"];
  check_pool(
      status,
      "observedAt profile mode outsideLoad numaRefusal resources numaNodes disks placements "
      "volumes unenforced overruns shortfalls conditions summary pluginStopping diskLimits plugin "
      "singleNumaNode exclusive reclaims takenBack");
  for (const Json numa : status["numaNodes"])
    check_pool(numa, "id cpus distances resources threadsPerCore kubelet");
  for (const Json disk : status["disks"]) {
    check_pool(disk,
               "id path device class numaNodes default scratch healthy reason resources holds "
               "storageClasses");
  }
  return unknown;
}

bool NeedsMending(const Condition& condition) {
  return condition.reason != kDirectIoOnly && condition.reason != kStaticManager;
}

std::vector<std::string> Problems(const Report& report) {
  std::vector<std::string> types;
  for (const Condition& condition : report.conditions) {
    if (NeedsMending(condition)) types.push_back(condition.type);
  }
  return types;
}

std::string FormatTime(WallTime time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", absl::FromChrono(time), absl::UTCTimeZone());
}

std::optional<WallTime> ParseTime(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, std::string(text), &time, nullptr)) return std::nullopt;
  // Within these bounds, the difference of two times cannot overflow.
  return absl::ToChronoTime(
      std::clamp(time, absl::UnixEpoch(), absl::FromUnixSeconds(7'000'000'000)));
}

}  // namespace berth::kube
