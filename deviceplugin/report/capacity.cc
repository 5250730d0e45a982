#include "deviceplugin/report/capacity.h"

#include "core/units/quantity.h"

namespace berth::plugin {

Amount CapacityFloor(const Snapshot& snapshot, const std::vector<PodPtr>& live, Resource resource) {
  Amount bound = 0;
  Amount admitted = 0;
  for (const PodPtr& pod : live) {
    const Amount request = pod->demand.requests[resource];
    bound = SaturatingAdd(bound, request);
    if (pod->admitted) admitted = SaturatingAdd(admitted, request);
  }
  return std::max(admitted, std::min(bound, snapshot.node->capacity[resource]));
}

Amounts WantedCapacities(const Snapshot& snapshot, const std::set<Resource>& owned) {
  const Report& report = snapshot.survey->report;
  Amounts wanted;
  report.ForEachPool([&](PoolRef pool, const Supplies& supplies) {
    if (report.mode == Mode::kObserve) return;
    for (Supply supply : supplies) {
      // The kubelet counts slots itself. The whole node's spare supply covers its NUMA nodes'.
      if (supply.resource.IsNative() || IsSlotResource(supply.resource) ||
          supply.resource == kExclusiveCores ||
          (supply.resource.IsSpare() && pool.scope != Scope::kNode)) {
        continue;
      }
      supply.external = supply.unreserved = 0;
      wanted.Add(supply.resource, supply.Capacity());
    }
  });

  std::set<Resource> resources = owned;
  for (const Amounts::Entry& entry : wanted) resources.insert(entry.resource);
  const std::vector<PodPtr> live = snapshot.LivePods();
  for (const Resource resource : resources) {
    const Amount floor = CapacityFloor(snapshot, live, resource);
    if (floor > wanted[resource]) wanted.Set(resource, floor);
  }
  return wanted;
}

std::string CapacityPatch(const kube::NodeObject& node, const Amounts& wanted,
                          const std::set<Resource>& owned) {
  JsonWriter changes;
  changes.BeginObject();
  bool any = false;
  for (const Amounts::Entry& entry : wanted) {
    if (node.capacity.Find(entry.resource) == entry.amount) continue;
    changes.Field(entry.resource.name(), FormatQuantity(entry.amount, entry.resource));
    any = true;
  }
  for (const Resource resource : owned) {
    if (wanted.Find(resource) || !node.capacity.Find(resource)) continue;
    changes.Key(resource.name()).Null();
    any = true;
  }
  if (!any) return {};
  // The kubelet would copy capacity to allocatable too, but up to ten seconds later.
  const std::string list = changes.EndObject().Take();
  JsonWriter patch;
  patch.BeginObject().Key("status").BeginObject().Key("capacity").Raw(list);
  return patch.Key("allocatable").Raw(list).EndObject().EndObject().Take();
}

}  // namespace berth::plugin
