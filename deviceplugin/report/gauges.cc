#include "deviceplugin/report/gauges.h"

#include "kube/objects/node_berth.h"

namespace berth::plugin {

std::vector<Gauge> NodeGauges(const std::string& name, const Node& node) {
  std::vector<Gauge> gauges = {
      {"berth_pool_capacity", "What the pool offers when nothing else loads it."},
      {"berth_pool_requested", "What pods are charged in the pool."},
      {"berth_pool_external", "What processes outside Kubernetes use of the pool."},
      {"berth_pool_unreserved", "What pods use of the pool beyond their charges."},
      {"berth_pool_room", "What is left for new pods; negative where the pool is overbooked."}};
  const Report& report = node.report();
  report.ForEachPool([&](PoolRef ref, const Supplies& supplies) {
    std::string pool = name;
    if (ref.scope == Scope::kNuma) pool = std::to_string(report.numa_nodes[ref.index].id);
    if (ref.scope == Scope::kDisk) pool = report.disks[ref.index].id;
    for (const Supply& supply : supplies) {
      const Account& account = *FindResource(node.pool(ref), supply.resource);
      auto gauge = gauges.begin();
      for (const Amount amount : {account.Capacity({.load = false}), account.requested,
                                  supply.external, supply.unreserved, account.Room()}) {
        gauge++->samples.push_back(
            {{{"node", name},
              {"scope", std::string(ScopeName(ref.scope))},
              {"pool", pool},
              {"resource", std::string(supply.resource.name())}},
             static_cast<double>(amount) / (supply.resource == kCpu ? 1000 : 1)});
      }
    }
  });
  Gauge health{"berth_disk_healthy",
               "1 if the disk takes new pods, 0 if it is full, read-only or gone."};
  for (const Disk& disk : report.disks) {
    health.samples.push_back({{{"node", name}, {"disk", disk.id}}, disk.healthy ? 1.0 : 0.0});
  }
  gauges.push_back(std::move(health));
  gauges.push_back({"berth_node_problems",
                    "Conditions on the node's report that need mending.",
                    {{{{"node", name}}, static_cast<double>(kube::Problems(report).size())}}});
  return gauges;
}

}  // namespace berth::plugin
