#include "cli/top/top.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

void WriteResources(const PoolView& pool, JsonWriter& out) {
  out.Key("resources").BeginObject();
  for (const Gauge& gauge : pool.gauges) {
    out.Key(gauge.resource.name()).BeginObject();
    const std::pair<std::string_view, Amount> figures[] = {
        {"physical", gauge.physical},     {"capacity", gauge.capacity},
        {"requested", gauge.requested},   {"external", gauge.external},
        {"unreserved", gauge.unreserved}, {"room", gauge.room}};
    for (const auto& [name, amount] : figures)
      out.Field(name, FormatQuantity(amount, gauge.resource));
    if (gauge.assumed) out.Key("assumed").Bool(true);
    if (gauge.closed) out.Key("closed").Bool(true);
    out.EndObject();
  }
  out.EndObject();
}

void WritePools(const NodeView& node, Scope scope, JsonWriter& out) {
  out.BeginArray();
  for (const PoolView& pool : node.pools) {
    if (pool.scope != scope) continue;
    out.BeginObject();
    if (scope == Scope::kNuma) {
      out.Key("id").Int(pool.numa->id).Field("cpus", pool.numa->cpus);
    } else {
      const Disk& disk = *pool.disk;
      out.Field("id", disk.id).Field("path", disk.path).Field("class", disk.disk_class);
      out.Key("numaNodes").Ints(disk.numa_nodes).Key("default").Bool(disk.is_default);
      out.Key("healthy").Bool(disk.healthy).Key("cordoned").Bool(pool.cordoned);
    }
    WriteResources(pool, out);
    out.EndObject();
  }
  out.EndArray();
}

void WriteHold(const Hold& hold, JsonWriter& out) {
  out.BeginObject().Field("reason", ReasonName(hold.reason));
  out.Field("namespace", hold.ns).Field("pod", hold.name).Key("requests").BeginObject();
  for (const auto& [resource, amount] : hold.demand->requests)
    out.Field(resource.name(), FormatQuantity(amount, resource));
  out.EndObject().Key("placement").Raw(kube::EncodePlacement(hold.placement)).EndObject();
}

void WriteSpare(const NodeView& node, JsonWriter& out) {
  out.BeginObject().Key("pods").Int(node.spare_pods).Key("takenBack").BeginObject();
  for (const auto& [reason, count] : node.node_info->node.report().taken_back)
    out.Key(reason).Int(count);
  out.EndObject().Key("reclaims").BeginArray();
  for (const auto& [pod, reclaim] : node.reclaimed) {
    out.BeginObject().Field("namespace", pod->ns).Field("pod", pod->name);
    out.Field("reason", ReasonName(reclaim->reason)).Field("message", reclaim->message).EndObject();
  }
  out.EndArray().EndObject();
}

}  // namespace

std::string TopAsJson(const std::vector<NodeView>& nodes) {
  JsonWriter out;
  out.BeginObject().Key("nodes").BeginArray();
  for (const NodeView& node : nodes) {
    const NodeInfo& info = *node.node_info;
    out.BeginObject().Field("name", info.object.name);
    if (info.node.has_report()) out.Field("mode", ModeName(info.node.report().mode));
    if (info.report_age) out.Key("reportAgeSeconds").Int(info.report_age->count());
    out.Key("problems").BeginArray();
    for (const NodeView::Problem& problem : node.problems) out.String(problem.detail);
    out.EndArray();
    WriteResources(node.pools.front(), out);
    WritePools(node, Scope::kNuma, out.Key("numaNodes"));
    WritePools(node, Scope::kDisk, out.Key("disks"));
    if (node.Lends()) WriteSpare(node, out.Key("spare"));
    out.Key("exclusive").BeginArray();
    for (const auto& [pod, own] : node.exclusive) {
      out.BeginObject()
          .Field("namespace", pod->ns)
          .Field("pod", pod->name)
          .Field("cpus", own->cpus);
      out.Field("external", FormatQuantity(own->external, kCpu)).EndObject();
    }
    out.EndArray().Key("holds").BeginArray();
    for (const NodeView::Held& held : node.holds) WriteHold(*held.hold, out);
    out.EndArray();
    out.EndObject();
  }
  return out.EndArray().EndObject().Take();
}

}  // namespace berth::cli
