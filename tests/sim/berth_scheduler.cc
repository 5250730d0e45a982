#include <map>
#include <string>

#include "core/placement/build_node.h"
#include "core/placement/node_sampler.h"
#include "tests/sim/scheduler.h"

namespace berth::sim {
namespace {

Supplies SuppliesOf(Size physical, Size outside) {
  return {{.resource = kCpu, .physical = physical.cpu, .external = outside.cpu},
          {.resource = kMemory, .physical = physical.memory, .external = outside.memory}};
}

// NUMA nodes and disks are named by their positions.
Report ReportOf(const Server& server) {
  Report report;
  Server::Numa whole;
  for (int i = 0; i < std::ssize(server.numa); ++i) {
    const Server::Numa& numa = server.numa[i];
    report.numa_nodes.push_back({.id = i, .resources = SuppliesOf(numa.physical, numa.outside)});
    whole = {whole.physical + numa.physical, whole.outside + numa.outside};
  }
  report.resources = SuppliesOf(whole.physical, whole.outside);
  for (const Server::Drive& drive : server.drives) {
    const Supplies supplies = {
        {.resource = kDisk, .physical = kSlotsPerDisk},
        {.resource = kDiskBandwidth, .physical = drive.bandwidth, .external = drive.outside}};
    report.disks.push_back({.id = std::to_string(report.disks.size()),
                            .numa_nodes = {drive.numa},
                            .resources = supplies});
  }
  return report;
}

Demand DemandOf(const Job& job) {
  Container container{
      .requests = {{kCpu, job.size.cpu}, {kMemory, job.size.memory}, {kNuma, job.numa_nodes}}};
  if (job.disks > 0) container.requests.Add({{kDisk, job.disks}, {kDiskBandwidth, job.bandwidth}});
  return berth::DemandOf({.containers = {container}});
}

class Berth : public Scheduler {
 public:
  Berth(const std::vector<Server>& servers, Strategy strategy) : policy_{.strategy = strategy} {
    for (const Server& server : servers) {
      const NodeFacts facts{
          .allocatable = {{kCpu, server.allocatable.cpu}, {kMemory, server.allocatable.memory}}};
      const auto report = std::make_shared<const Report>(ReportOf(server));
      hosts_.push_back(
          {std::to_string(hosts_.size()), facts, report, Node(facts, report, policy_)});
    }
    for (const Host& host : hosts_) candidates_.emplace_back(host.name);
  }

  std::optional<Assignment> Choose(const Job& job, const std::vector<Use>&) override {
    const Demand demand = DemandOf(job);
    const std::vector<NodeSampler::Choice> shortlist =
        sampler_.Shortlist(candidates_, policy_.shortlist.value_or(50),
                           [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
                             const Rating rating = Rate(hosts_[at].node, demand, policy_, {});
                             if (rating.refusal) return std::nullopt;
                             return NodeSampler::Suitability{.score = rating.score};
                           });
    if (shortlist.empty()) return std::nullopt;
    const std::size_t best = shortlist.front().position;
    const Placement placement = std::get<Fit>(Place(hosts_[best].node, demand, policy_)).placement;
    Assignment assignment{static_cast<int>(best), placement.numa_nodes};
    for (const std::string& id : placement.disks) assignment.drives.push_back(std::stoi(id));
    return assignment;
  }

  void Started(const Job& job, const Assignment& assignment) override {
    Host& host = hosts_[assignment.server];
    PlacedJob& pod = host.pods[&job] = {DemandOf(job), {.numa_nodes = assignment.numa}};
    for (const int drive : assignment.drives) pod.placement.disks.push_back(std::to_string(drive));
    host.node.Charge(pod.demand, pod.placement);
  }

  void Left(const Job& job, const Assignment& assignment) override {
    Host& host = hosts_[assignment.server];
    host.pods.erase(&job);
    std::vector<BoundPod> bound_pods;
    bound_pods.reserve(host.pods.size());
    for (const auto& [key, pod] : host.pods)
      bound_pods.push_back({"", &pod.demand, &pod.placement});
    host.node = BuildNode(host.facts, host.report, bound_pods, policy_);
  }

 private:
  struct PlacedJob {
    Demand demand;
    Placement placement;
  };
  struct Host {
    std::string name;
    NodeFacts facts;
    std::shared_ptr<const Report> report;
    Node node;
    std::map<const Job*, PlacedJob> pods;
  };

  Policy policy_;
  NodeSampler sampler_;
  std::vector<Host> hosts_;
  std::vector<std::string_view> candidates_;  // The names of hosts_.
};

}  // namespace

std::unique_ptr<Scheduler> MakeBerth(const std::vector<Server>& servers, Strategy strategy) {
  return std::make_unique<Berth>(servers, strategy);
}

}  // namespace berth::sim
