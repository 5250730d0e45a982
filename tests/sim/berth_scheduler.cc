#include <map>
#include <string>

#include "core/placement/build_node.h"
#include "core/placement/node_sampler.h"
#include "core/placement/pod_mix.h"
#include "tests/sim/scheduler.h"

namespace berth::sim {
namespace {

// The extender learns on a timer, so in a burst many pods go by in between.
constexpr int kPodsPerLearning = 100;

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

// The totals that kube-scheduler sees. It never runs out of NUMA slots.
NodeFacts FactsOf(const Server& server) {
  NodeFacts facts{.allocatable = {{kCpu, server.allocatable.cpu},
                                  {kMemory, server.allocatable.memory},
                                  {kNuma, kUnlimited}}};
  for (const Server::Drive& drive : server.drives)
    facts.allocatable.Add({{kDisk, kSlotsPerDisk}, {kDiskBandwidth, drive.bandwidth}});
  return facts;
}

Demand DemandOf(const Job& job) {
  Container container{.requests = {{kCpu, job.size.cpu}, {kMemory, job.size.memory}}};
  if (job.numa_nodes > 0) container.requests.Set(kNuma, job.numa_nodes);
  if (job.disks > 0) container.requests.Add({{kDisk, job.disks}, {kDiskBandwidth, job.bandwidth}});
  return berth::DemandOf({.containers = {container}});
}

class Berth : public Scheduler {
 public:
  Berth(const std::vector<Server>& servers, Strategy strategy, std::size_t sample)
      : policy_{.strategy = strategy}, sample_(sample) {
    for (const Server& server : servers) {
      const NodeFacts facts = FactsOf(server);
      const auto report = std::make_shared<const Report>(ReportOf(server));
      hosts_.push_back({facts, report, Node(facts, report, policy_)});
    }
    for (const std::size_t at : SampleForLearning(hosts_.size()))
      learned_from_.push_back(&hosts_[at].node);
  }

  std::optional<Assignment> Choose(const Job& job, const std::vector<Use>&) override {
    if (arrivals_++ % kPodsPerLearning == 0) policy_.mix = learner_.Learn(learned_from_);
    const Demand demand = DemandOf(job);
    const Volumes volumes;
    const auto passes = [&](std::size_t at) {
      return !CheckAllocatable(hosts_[at].node, hosts_[at].facts, demand);
    };
    const std::optional<std::size_t> best =
        sample_.Best(hosts_.size(), passes, [&](std::size_t at) -> std::optional<double> {
          const Rating rating = Rate(hosts_[at].node, demand, policy_, volumes);
          return rating.refusal ? std::nullopt : std::optional(rating.score);
        });
    if (!best) return std::nullopt;
    const Placement placement = std::get<Fit>(Place(hosts_[*best].node, demand, policy_)).placement;
    Assignment assignment{static_cast<int>(*best), placement.numa_nodes};
    for (const std::string& id : placement.disks) assignment.drives.push_back(std::stoi(id));
    return assignment;
  }

  void Started(const Job& job, const Assignment& assignment) override {
    Host& host = hosts_[assignment.server];
    PlacedJob& pod = host.pods[&job] = {DemandOf(job), {.numa_nodes = assignment.numa}};
    for (const int drive : assignment.drives) pod.placement.disks.push_back(std::to_string(drive));
    host.node.Charge(pod.demand, pod.placement);
    learner_.AddPod(pod.demand);
  }

  void Left(const Job& job, const Assignment& assignment) override {
    Host& host = hosts_[assignment.server];
    learner_.RemovePod(host.pods.at(&job).demand);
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
    NodeFacts facts;
    std::shared_ptr<const Report> report;
    Node node;
    std::map<const Job*, PlacedJob> pods;
  };

  Policy policy_;
  SchedulerSample sample_;
  PodMixLearner learner_;
  int arrivals_ = 0;
  std::vector<Host> hosts_;
  std::vector<const Node*> learned_from_;  // Points into hosts_.
};

}  // namespace

std::unique_ptr<Scheduler> MakeBerth(const std::vector<Server>& servers, Strategy strategy,
                                     std::size_t sample) {
  return std::make_unique<Berth>(servers, strategy, sample);
}

}  // namespace berth::sim
