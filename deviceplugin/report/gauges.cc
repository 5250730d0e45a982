#include "deviceplugin/report/gauges.h"

#include "kube/objects/node_berth.h"

namespace berth::plugin {

std::vector<Gauge> NodeGauges(const std::string& name, const Node& node) {
  std::vector<Gauge> gauges = {
      {"berth_pool_capacity", "What the pool offers when nothing else loads it."},
      {"berth_pool_requested", "What pods are charged in the pool."},
      {"berth_pool_external", "What processes outside Kubernetes use of the pool."},
      {"berth_pool_unreserved", "What pods use of the pool beyond their charges."},
      {"berth_pool_room", "What is left for new pods; negative where the pool is overbooked."},
      {"berth_pool_shortfall", "How much of what pods reserved in the pool is lost to load."}};
  const Report& report = node.report();
  report.ForEachPool([&](PoolRef ref, const Supplies& supplies) {
    const std::string pool = ref.scope == Scope::kNode ? name : report.PoolId(ref);
    for (const Supply& supply : supplies) {
      const Account& account = *FindResource(node.pool(ref), supply.resource);
      Amount lost = 0;
      for (const Shortfall& shortfall : report.shortfalls) {
        if (shortfall.IsOfSameAccount({ref.scope, pool, supply.resource}))
          lost = shortfall.reserved - shortfall.available;
      }
      auto gauge = gauges.begin();
      const Amount capacity =
          supply.resource.IsSpare() ? supply.physical : account.Capacity({.load = false});
      for (const Amount amount : {capacity, account.requested, supply.external, supply.unreserved,
                                  account.Room(), lost}) {
        gauge++->samples.push_back(
            {{{"node", name},
              {"scope", std::string(ScopeName(ref.scope))},
              {"pool", pool},
              {"resource", std::string(supply.resource.name())}},
             static_cast<double>(amount) / (supply.resource.IsInMillicores() ? 1000 : 1)});
      }
    }
  });
  Gauge health{"berth_disk_healthy",
               "1 if the disk takes new pods, 0 if it is full, read-only or gone."};
  for (const Disk& disk : report.disks) {
    health.samples.push_back({{{"node", name}, {"disk", disk.id}}, disk.healthy ? 1.0 : 0.0});
  }
  gauges.push_back(std::move(health));
  Amount intrusion = 0;
  for (const auto& [uid, own] : report.exclusive) intrusion += own.external;
  gauges.push_back({"berth_exclusive_cpus_external",
                    "What processes outside Kubernetes use of the pods' exclusive CPUs.",
                    {{{{"node", name}}, static_cast<double>(intrusion) / 1000}}});
  gauges.push_back({"berth_node_problems",
                    "Conditions on the node's report that need mending.",
                    {{{{"node", name}}, static_cast<double>(kube::Problems(report).size())}}});
  return gauges;
}

}  // namespace berth::plugin
