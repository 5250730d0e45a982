// EncodeNodeBerth(). Fields at their defaults are left out, as 5,000 reports add up.
#include "core/text.h"
#include "core/units/quantity.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

void WriteIfAny(JsonWriter& out, std::string_view key, const std::string& text) {
  if (!text.empty()) out.Field(key, text);
}

// `write` gives the value of each entry.
template <typename Map, typename Write>
void WriteMap(JsonWriter& out, std::string_view key, const Map& map, Write write) {
  if (map.empty()) return;
  out.Key(key).BeginObject();
  for (const auto& [name, value] : map) {
    out.Key(name);
    write(value);
  }
  out.EndObject();
}

// `write` gives the members of each item.
template <typename Items, typename Write>
void WriteList(JsonWriter& out, std::string_view key, const Items& items, Write write) {
  out.Key(key).BeginArray();
  for (const auto& item : items) {
    out.BeginObject();
    write(item);
    out.EndObject();
  }
  out.EndArray();
}

void WriteSupplies(JsonWriter& out, const Supplies& supplies) {
  out.Key("resources").BeginObject();
  for (const Supply& supply : supplies) {
    const auto amount = [&](std::string_view key, Amount value, Amount usual) {
      if (value != usual) out.Field(key, FormatQuantity(value, supply.resource));
    };
    out.Key(supply.resource.name()).BeginObject();
    amount("physical", supply.physical, -1);
    amount("offered", supply.offered, kUnlimited);
    amount("external", supply.external, 0);
    amount("unreserved", supply.unreserved, 0);
    amount("perSlot", supply.per_slot, 0);
    if (supply.overcommit != Factor{}) out.Key("overcommit").Raw(FormatFactor(supply.overcommit));
    if (supply.burst != Factor{}) out.Key("burst").Raw(FormatFactor(supply.burst));
    if (supply.unit) out.Field("unit", UnitName(*supply.unit));
    if (supply.assumed) out.Key("assumed").Bool(true);
    out.EndObject();
  }
  out.EndObject();
}

void WriteNumaNode(JsonWriter& out, const NumaNode& numa) {
  out.Key("id").Int(numa.id).Field("cpus", numa.cpus);
  if (numa.threads_per_core != 1) out.Key("threadsPerCore").Int(numa.threads_per_core);
  if (!numa.distances.empty()) out.Key("distances").Ints(numa.distances);
  WriteSupplies(out, numa.resources);
  if (numa.kubelet.empty()) return;
  out.Key("kubelet").BeginObject();
  for (const auto& [resource, total, free] : numa.kubelet) {
    out.Key(resource.name()).BeginObject().Field("total", FormatQuantity(total, resource));
    out.Field("free", FormatQuantity(free, resource)).EndObject();
  }
  out.EndObject();
}

void WriteDisk(JsonWriter& out, const Disk& disk) {
  out.Field("id", disk.id);
  WriteIfAny(out, "path", disk.path);
  WriteIfAny(out, "device", disk.device);
  WriteIfAny(out, "class", disk.disk_class);
  if (!disk.numa_nodes.empty()) out.Key("numaNodes").Ints(disk.numa_nodes);
  if (!disk.storage_classes.empty()) out.Key("storageClasses").Strings(disk.storage_classes);
  if (disk.is_default) out.Key("default").Bool(true);
  if (!disk.scratch) out.Key("scratch").Bool(false);
  out.Key("healthy").Bool(disk.healthy);
  WriteIfAny(out, "reason", disk.reason);
  WriteSupplies(out, disk.resources);
  WriteMap(out, "holds", disk.holds,
           [&](Amount space) { out.String(FormatQuantity(space, kDiskSpace)); });
}

void WriteShortfall(JsonWriter& out, const Shortfall& shortfall) {
  const Resource resource = shortfall.resource;
  out.Field("scope", ScopeName(shortfall.scope)).Field("pool", shortfall.pool);
  out.Field("resource", resource.name());
  out.Field("reserved", FormatQuantity(shortfall.reserved, resource));
  out.Field("available", FormatQuantity(shortfall.available, resource));
  if (shortfall.evict) out.Key("evict").Bool(true);
  WriteMap(out, "excess", shortfall.excess,
           [&](Amount amount) { out.String(FormatQuantity(amount, resource)); });
}

// For the printer columns of `kubectl get nodeberths`.
void WriteSummary(JsonWriter& out, const Report& report) {
  const auto outside = [&](Resource resource, Unit unit) {
    const Supply* supply = FindResource(report.resources, resource);
    return supply != nullptr ? FormatAmount(supply->external, unit) : "";
  };
  const std::vector<std::string> problems = Problems(report);
  out.Key("summary").BeginObject();
  out.Key("numaNodes").Int(std::ssize(report.numa_nodes));
  out.Key("disks").Int(std::ssize(report.disks));
  out.Field("outsideCpu", outside(kCpu, Unit::kCores));
  out.Field("outsideMemory", outside(kMemory, Unit::kBytes));
  out.Field("problems", problems.empty() ? "none" : Join(problems, ","));
  out.EndObject();
}

void WriteReport(JsonWriter& out, const Report& report) {
  WriteIfAny(out, "profile", report.profile);
  out.Field("mode", ModeName(report.mode));
  if (report.load_only_scores) out.Field("outsideLoad", "score");
  WriteIfAny(out, "numaRefusal", report.numa_refusal);
  if (report.single_numa_node) out.Key("singleNumaNode").Bool(true);
  if (report.plugin_stopping) out.Key("pluginStopping").Bool(true);
  if (!report.disk_limits) out.Key("diskLimits").Bool(false);
  if (const PluginPod& plugin = report.plugin; !plugin.name.empty()) {
    out.Key("plugin").BeginObject().Field("namespace", plugin.ns).Field("name", plugin.name);
    out.Key("port").Int(plugin.port).EndObject();
  }
  WriteSupplies(out, report.resources);
  WriteList(out, "numaNodes", report.numa_nodes,
            [&](const NumaNode& numa) { WriteNumaNode(out, numa); });
  WriteList(out, "disks", report.disks, [&](const Disk& disk) { WriteDisk(out, disk); });
  WriteMap(out, "placements", report.placements,
           [&](const Placement& placement) { out.Raw(EncodePlacement(placement)); });
  WriteMap(out, "exclusive", report.exclusive, [&](const ExclusiveCpus& own) {
    out.BeginObject().Field("cpus", own.cpus);
    out.Field("external", FormatQuantity(own.external, kCpu)).EndObject();
  });
  const auto text = [&](const std::string& value) { out.String(value); };
  WriteMap(out, "volumes", report.volumes, text);
  WriteMap(out, "unenforced", report.unenforced, text);
  if (!report.overruns.empty()) {
    WriteList(out, "overruns", report.overruns, [&](const Overrun& overrun) {
      out.Field("uid", overrun.uid).Field("disk", overrun.disk);
      out.Field("used", FormatQuantity(overrun.used, kDiskSpace));
      out.Field("requested", FormatQuantity(overrun.requested, kDiskSpace));
      if (overrun.below_floor) out.Key("belowFloor").Bool(true);
      if (overrun.inodes > 0) out.Key("inodes").Int(overrun.inodes);
    });
  }
  if (!report.reclaims.empty()) {
    WriteList(out, "reclaims", report.reclaims, [&](const Reclaim& reclaim) {
      out.Field("uid", reclaim.uid).Field("reason", ReasonName(reclaim.reason));
      out.Field("message", reclaim.message);
    });
  }
  WriteMap(out, "takenBack", report.taken_back, [&](Amount count) { out.Int(count); });
  if (!report.shortfalls.empty()) {
    WriteList(out, "shortfalls", report.shortfalls,
              [&](const Shortfall& shortfall) { WriteShortfall(out, shortfall); });
  }
  if (!report.conditions.empty()) {
    WriteList(out, "conditions", report.conditions, [&](const Condition& condition) {
      out.Field("type", condition.type).Field("status", "False");
      out.Field("reason", condition.reason).Field("message", condition.message);
    });
  }
  WriteSummary(out, report);
}

}  // namespace

std::string EncodeNodeBerth(const NodeBerth& berth) {
  JsonWriter out;
  out.BeginObject().Field("apiVersion", "berth.dev/v1alpha1").Field("kind", "NodeBerth");
  out.Key("metadata").BeginObject().Field("name", berth.name);
  WriteIfAny(out, "resourceVersion", berth.resource_version);
  if (!berth.node_uid.empty()) {
    out.Key("ownerReferences").BeginArray().BeginObject().Field("apiVersion", "v1");
    out.Field("kind", "Node").Field("name", berth.name).Field("uid", berth.node_uid);
    out.EndObject().EndArray();
  }
  out.EndObject();
  if (berth.report) {
    out.Key("status").BeginObject();
    if (berth.observed_at) out.Field("observedAt", FormatTime(*berth.observed_at));
    WriteReport(out, *berth.report);
    out.EndObject();
  }
  return out.EndObject().Take();
}

}  // namespace berth::kube
