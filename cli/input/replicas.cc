#include "cli/input/replicas.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace berth::cli {
namespace {

using PodList = std::vector<const PodInfo*>;

// The kinds of workload that create pods by way of another kind.
std::string_view KindAbove(std::string_view kind) {
  if (kind == "ReplicaSet.apps") return "Deployment.apps";
  return kind == "Job.batch" ? "CronJob.batch" : "";
}

// Whether the pod would be the workload's although it names no owner. A ReplicaSet and the like
// adopt the pods that they select. A Deployment's ReplicaSets select on pod-template-hash as well.
bool Adopts(const Workload& workload, const PodInfo& orphan) {
  if (workload.kind == "CronJob" || workload.selector.empty()) return false;
  return AllHold(workload.selector, orphan.labels) &&
         (workload.kind != "Deployment" || orphan.labels.contains("pod-template-hash"));
}

// Who has which of the pods that are neither ending nor ended. It points into its arguments.
class Ownership {
 public:
  Ownership(const std::vector<PodInfo>& pods, const std::vector<GivenWorkload>& workloads) {
    for (const auto& [workload, position] : workloads)
      workloads_[KeyFor(workload.ns(), workload.self)] = &workload;
    for (const auto& [workload, position] : workloads) {
      if (workload.replicas > 0) has_active_child_.insert(KeyFor(workload.ns(), workload.owner));
    }
    for (const PodInfo& entry : pods) {
      const kube::Pod& pod = entry.pod;
      if (pod.deleting || pod.phase == kube::Pod::Phase::kEnded) continue;
      pods_[KeyFor(pod.ns, pod.owner)].push_back(&entry);
      if (const PodOwner above = OwnerAbove(entry); !above.kind.empty())
        pods_[KeyFor(pod.ns, above)].push_back(&entry);
    }
  }

  // Whether another workload of the input accounts for this one's pods: a Deployment does for its
  // ReplicaSets, and a Job that runs does for its CronJob.
  bool IsCountedElsewhere(const Workload& workload) const {
    if (workload.kind == "CronJob")
      return has_active_child_.contains(KeyFor(workload.ns(), workload.self));
    return workload.kind == "ReplicaSet" &&
           workloads_.contains(KeyFor(workload.ns(), workload.owner));
  }

  PodList PodsOf(const Workload& workload) {
    PodList own = pods_[KeyFor(workload.ns(), workload.self)];
    std::erase_if(pods_[KeyFor(workload.ns(), {})], [&](const PodInfo* orphan) {
      const bool adopted = workload.kind != "StatefulSet" && Adopts(workload, *orphan);
      if (adopted) own.push_back(orphan);
      return adopted;
    });
    return own;
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;
  static Key KeyFor(const std::string& ns, const PodOwner& owner) {
    return {ns, owner.kind, owner.name};
  }

  // The Deployment or CronJob behind the pod's owner. If that owner is not in the input, its name
  // tells: the controllers add a hash or a time to their own.
  PodOwner OwnerAbove(const PodInfo& entry) const {
    const PodOwner& owner = entry.pod.owner;
    const std::string_view kind = KindAbove(owner.kind);
    if (kind.empty()) return {};
    if (const auto known = workloads_.find(KeyFor(entry.pod.ns, owner)); known != workloads_.end())
      return known->second->owner.kind == kind ? known->second->owner : PodOwner();
    const std::size_t dash = owner.name.rfind('-');
    if (dash == std::string::npos) return {};
    PodOwner above{std::string(kind), owner.name.substr(0, dash)};
    const auto given = workloads_.find(KeyFor(entry.pod.ns, above));
    if (given == workloads_.end()) return {};
    const bool fits =
        given->second->kind == "CronJob"
            ? owner.name.find_first_not_of("0123456789", dash + 1) == std::string::npos
            : AllHold(given->second->selector, entry.labels);
    return fits ? above : PodOwner();
  }

  std::map<Key, const Workload*> workloads_;
  std::set<Key> has_active_child_;
  std::map<Key, PodList> pods_;  // Those without an owner are under an empty kind and name.
};

// A pod that a workload lacks.
struct Vacancy {
  std::int64_t ordinal = 0;
  const std::string* node = nullptr;  // Only for a DaemonSet.
};

struct Headcount {
  std::int64_t wanted = 0;
  std::vector<Vacancy> missing;
};

Headcount CountDaemons(const Workload& workload, const PodList& own,
                       const std::map<std::string, kube::NodeObject>& nodes) {
  std::set<std::string_view> served;
  for (const PodInfo* entry : own) {
    served.insert(entry->pod.node);
    // The controller ties a pod that is not bound yet to its node by name.
    if (!entry->needs.rules.affinity) continue;
    for (const NodeSelector::Term& term : entry->needs.rules.affinity->terms) {
      for (const Requirement& field : term.fields)
        served.insert(field.values.begin(), field.values.end());
    }
  }
  Headcount count;
  for (const auto& [name, node] : nodes) {
    if (!workload.node.empty() && workload.node != name) continue;
    if (workload.pattern->entry.needs.rules.Check(node.traits())) continue;
    ++count.wanted;
    if (!served.contains(name)) count.missing.push_back({.node = &name});
  }
  return count;
}

// A StatefulSet lacks particular ordinals, and cannot create a pod whose name is taken. The others
// lack only a number of pods.
Headcount CountReplicas(const Workload& workload, const PodList& own,
                        const std::set<std::string>& taken) {
  const bool ordered = workload.kind == "StatefulSet";
  const std::string key = workload.pattern->entry.pod.Key();
  Headcount count{workload.replicas};
  for (std::int64_t i = ordered ? 0 : std::ssize(own); i < workload.replicas; ++i) {
    const std::int64_t ordinal = workload.first_ordinal + i;
    if (!ordered || !taken.contains(fmt::format("{}-{}", key, ordinal)))
      count.missing.push_back({ordinal});
  }
  return count;
}

void NoteHeadcount(const Workload& workload, const Headcount& count, Notes& notes) {
  const std::string title = workload.kind + " " + workload.pattern->entry.pod.Key();
  if (count.wanted == 0 && workload.kind == "DaemonSet") {
    notes.push_back(title + " has no node that its selector, affinity and tolerations allow");
  } else if (count.wanted == 0) {
    notes.push_back(title + " wants no pods: it is scaled to 0, suspended or finished");
  } else if (std::ssize(count.missing) < count.wanted) {
    notes.push_back(fmt::format("{} has {} of its {} pods already; they stay as they are", title,
                                count.wanted - std::ssize(count.missing), count.wanted));
  }
}

PodInfo ReplicaFor(const Workload& workload, const Vacancy& vacancy) {
  const std::string suffix =
      vacancy.node != nullptr ? *vacancy.node : std::to_string(vacancy.ordinal);
  return {.pod = {.ns = workload.ns(), .name = workload.self.name + "-" + suffix},
          .from = workload.pattern,
          .ordinal = vacancy.ordinal,
          .only_node = vacancy.node != nullptr ? *vacancy.node : workload.node};
}

}  // namespace

absl::StatusOr<std::vector<PodInfo>> WithMissingPods(
    std::vector<PodInfo> pods, const std::vector<GivenWorkload>& workloads,
    const std::map<std::string, kube::NodeObject>& nodes, Notes& notes) {
  if (workloads.empty()) return pods;
  Ownership ownership(pods, workloads);
  std::set<std::string> taken;
  for (const PodInfo& entry : pods) {
    if (!entry.pod.deleting && entry.pod.phase != kube::Pod::Phase::kEnded)
      taken.insert(entry.pod.Key());
  }
  std::vector<Headcount> counts;
  std::int64_t made = 0;
  for (const auto& [workload, position] : workloads) {
    Headcount& count = counts.emplace_back();
    if (ownership.IsCountedElsewhere(workload)) continue;
    const PodList own = ownership.PodsOf(workload);
    count = workload.kind == "DaemonSet" ? CountDaemons(workload, own, nodes)
                                         : CountReplicas(workload, own, taken);
    if ((made += std::ssize(count.missing)) > kMaxReplicas) {
      return Invalid(
          fmt::format("the workloads make more than the limit of {} pods", kMaxReplicas));
    }
    NoteHeadcount(workload, count, notes);
  }

  std::vector<PodInfo> all;
  all.reserve(pods.size() + made);
  std::size_t next = 0;
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    while (next < workloads[at].pods_before) all.push_back(std::move(pods[next++]));
    for (const Vacancy& vacancy : counts[at].missing)
      all.push_back(ReplicaFor(workloads[at].workload, vacancy));
  }
  while (next < pods.size()) all.push_back(std::move(pods[next++]));
  return all;
}

PodInfo& ReplicaExpander::Expand(PodInfo& entry) {
  for (const std::string& key : std::exchange(added_claims_, {})) volumes_.claims.erase(key);
  if (entry.from == nullptr) return entry;
  const PodTemplate& from = *entry.from;
  if (std::exchange(from_, &from) != &from) whole_ = from.entry;
  whole_.pod.name = entry.pod.name;
  whole_.only_node = entry.only_node;
  if (from.claims.empty()) return whole_;

  const std::string suffix = fmt::format("-{}", entry.ordinal);
  std::set<std::string_view> numbered;
  for (const Claim& claim : from.claims) {
    numbered.insert(claim.key);
    const auto [added, is_new] = volumes_.claims.try_emplace(claim.key + suffix, claim);
    if (is_new) added_claims_.push_back(added->second.key = added->first);
  }
  const auto number = [&](std::vector<std::string> keys) {
    for (std::string& key : keys) {
      if (numbered.contains(key)) key += suffix;
    }
    return keys;
  };
  whole_.pod.claims = number(from.entry.pod.claims);
  whole_.pod.demand.claims = number(from.entry.pod.demand.claims);
  return whole_;
}

}  // namespace berth::cli
