#include "core/placement/pool_choice.h"

#include <utility>

#include "core/placement/numa_choice.h"
#include "core/placement/score.h"

namespace berth {
namespace {

using Code = Refusal::Code;
using Indexes = absl::InlinedVector<int, 8>;

// When overbooking: the wrong class is worse than any lack of room, and a broken disk worse still.
constexpr double kWrongClass = 1e6;
constexpr double kOutOfService = 1e9;

Indexes IndexesOf(const CandidateList& candidates) {
  Indexes indexes;
  for (const Candidate& candidate : candidates) indexes.push_back(candidate.index);
  return indexes;
}

// How far the choice among the pools of one kind has come.
struct Selection {
  Selection(const Search& search, Scope kind) : candidates(search, SlotResource(kind)) {}

  Charges share;  // What the pod adds to each pool that is chosen, without the slots.
  Candidates candidates;
  CandidateList chosen;
};

// One attempt to place one pod on one node. Each step either narrows the choice or returns the
// reason why there is none.
class PoolChooser {
 public:
  PoolChooser(const Node& node, const Demand& demand, const Search& search)
      : node_(node),
        report_(node.report()),
        demand_(demand),
        search_(search),
        selections_{{Selection(search, Scope::kNuma), Selection(search, Scope::kDisk)}} {}

  std::optional<Refusal> FindVolumeDisks(const Volumes& volumes) {
    if (demand_.claims.empty()) return std::nullopt;
    std::vector<std::string> taken;
    // A database must be able to come back to a disk that it has filled, if only to clean up.
    bool returns_to_its_data = demand_.claims_inferred;
    for (const std::string& claim : demand_.claims) {
      const Volumes::Candidates candidates = volumes.CandidatesFor(claim, report_, taken);
      int disk = TakeBestVolume(candidates, taken);
      if (disk < 0) disk = volumes.ProvisioningDisk(claim, report_);
      if (disk >= 0) {
        returns_to_its_data &= candidates.bound;
        if (std::ranges::count(volume_disks_, disk) == 0) volume_disks_.push_back(disk);
      } else if (candidates.bound && demand_.NamesVolumes() && !search_.overbook) {
        // An unbound claim with no candidate may yet be provisioned; bind will look again.
        return Refusal{Code::kUnknownVolume};
      }
    }
    // A pod that neither names its volumes nor reserves I/O only wants to be near them.
    if (search_.overbook || (demand_.claims_inferred && !demand_.HasDiskRate()))
      return std::nullopt;
    for (const int disk : volume_disks_) {
      if (!InService(disk) && !returns_to_its_data) return Refusal{Code::kDisksOutOfService, kDisk};
      if (const auto resource = Lacks(disk, VolumeShare(demand_, volume_disks_.size()))) {
        return Refusal{Code::kVolumeDiskFull, *resource};
      }
    }
    return std::nullopt;
  }

  // Finds the pools of one kind that have room for the pod's share.
  std::optional<Refusal> FindCandidates(Scope kind) {
    const std::vector<int>& slots = demand_.slots[kind];
    if (slots.empty()) return std::nullopt;
    if (kind == Scope::kNuma && !search_.given_numa.empty()) {
      numa().share = PoolShare(node_, demand_, kind, search_.given_numa.size());
      return std::nullopt;
    }
    if (std::cmp_less(node_.pool_count(kind), slots.size()) && !search_.overbook)
      return WhyTooFew(kind);
    Selection& selection = selections_[kind];
    selection.share = PoolShare(node_, demand_, kind, slots.size());
    kind == Scope::kNuma ? ConsiderNumaNodes() : ConsiderDisks();
    if (search_.overbook || selection.candidates.list().size() >= slots.size()) return std::nullopt;
    return WhyTooFew(kind);
  }

  // A pod with no scratch disk has its disk resources charged to the default disk.
  std::optional<Refusal> CheckDefaultDisk() {
    if (!demand_.slots[Scope::kDisk].empty()) return std::nullopt;
    const Charges& share = disks().share = DefaultDiskShare(node_, demand_, !volume_disks_.empty());
    if (share.empty() || search_.overbook) return std::nullopt;
    const int disk = report_.DefaultDiskIndex();
    if (disk < 0) return Refusal{Code::kDefaultDiskFull, share.front().resource};
    if (!HasClass(disk)) return Refusal{Code::kNoSuchDiskClass, kDisk};
    if (!InService(disk)) return Refusal{Code::kDisksOutOfService, kDisk};
    if (const auto resource = Lacks(disk, share)) {
      const bool offered = FindResource(node_.pool({Scope::kDisk, disk}), *resource) != nullptr;
      return Refusal{offered ? Code::kDefaultDiskFull : Code::kNotOnDefaultDisk, *resource};
    }
    return std::nullopt;
  }

  // Chooses the NUMA nodes with an eye to the disks, and then the disks that are nearest to them.
  std::optional<Refusal> Choose(const Scorer& scorer) {
    const std::vector<int>& disk_slots = demand_.slots[Scope::kDisk];
    const std::size_t numa_count = demand_.slots[Scope::kNuma].size();
    const bool has_choice = numa().candidates.list().size() > numa_count;
    numa().candidates.Rank(numa_count,
                           [&](int index) { return has_choice ? scorer.ScoreNumaNode(index) : 0; });
    disks().candidates.Rank(disk_slots.size(), [&](int index) {
      return ScoreDisk(index, ScratchCharges(index, disk_slots.back()));
    });
    numa().chosen = ChooseNumaNodes(node_, numa().candidates.list(), numa_count,
                                    {volume_disks_, disks().candidates.list(), disk_slots.size()});
    if (!AssignSlots(Scope::kNuma)) return Refusal{Code::kNumaFull, kNuma};
    for (const int index : search_.given_numa) numa().chosen.push_back({.index = index});

    // Local disks come first, then those that might be local, then the rest; each group by score.
    CandidateList& chosen = disks().chosen;
    for (const int remoteness : {0, 1, 2}) {
      for (const Candidate& disk : disks().candidates.list()) {
        if (chosen.size() < disk_slots.size() && Remoteness(disk.index) == remoteness)
          chosen.push_back(disk);
      }
    }
    if (AssignSlots(Scope::kDisk)) return std::nullopt;
    const int best = chosen.front().index;
    return Refusal{Code::kDiskFull,
                   Lacks(best, ScratchCharges(best, disk_slots.front())).value_or(kDisk)};
  }

  Placement ToPlacement() const {
    Placement placement;
    for (const Scope kind : kPoolKinds) {
      for (const Candidate& pool : selections_[kind].chosen)
        report_.AddTo(placement, {kind, pool.index});
    }
    for (const int disk : volume_disks_) placement.volume_disks.push_back(report_.disks[disk].id);
    return placement;
  }

  Scorer MakeScorer() const { return {node_, demand_, search_, numa().share}; }

  double Score(const Scorer& scorer) const {
    const Indexes numa_indexes = IndexesOf(numa().chosen);
    double remote = 0;
    for (const Candidate& disk : disks().chosen) remote += Remoteness(disk.index) / 2.0;
    for (const int disk : volume_disks_) remote += Remoteness(disk) / 2.0;
    const auto used = static_cast<double>(disks().chosen.size() + volume_disks_.size());
    return scorer.ScoreNode({.numa = numa_indexes,
                             .disks = MeanDiskScore(),
                             .local_disks = used == 0 ? 1 : 1 - remote / used,
                             .closeness = Closeness(report_, numa().chosen)});
  }

 private:
  Selection& numa() { return selections_[Scope::kNuma]; }
  Selection& disks() { return selections_[Scope::kDisk]; }
  const Selection& numa() const { return selections_[Scope::kNuma]; }
  const Selection& disks() const { return selections_[Scope::kDisk]; }

  // Adds the candidate on the best disk to `taken`, and returns that disk, or -1.
  int TakeBestVolume(const Volumes::Candidates& candidates, std::vector<std::string>& taken) const {
    const std::string* best = nullptr;
    int best_disk = -1;
    for (const std::string& name : candidates.names) {
      const int disk = report_.DiskIndex(report_.volumes.at(name));
      if (disk >= 0 && (best == nullptr || VolumeMerit(disk) > VolumeMerit(best_disk))) {
        best = &name;
        best_disk = disk;
      }
    }
    if (best != nullptr) taken.push_back(*best);
    return best_disk;
  }

  // Every NUMA node is in service, and only exclusive cores cost more on one than on another.
  void ConsiderNumaNodes() {
    const std::vector<int>& slots = demand_.slots[Scope::kNuma];
    Charges charges = numa().share;
    charges.push_back({kNuma, slots.back()});
    for (int index = 0; index < node_.pool_count(Scope::kNuma); ++index) {
      if (demand_.exclusive)
        charges = NumaCharges(node_, demand_, index, slots.size(), slots.back());
      numa().candidates.Consider(index, node_.pool({Scope::kNuma, index}), charges);
    }
  }

  // Disks differ in class, health and `perSlot` charges, and some already hold the pod's volumes.
  void ConsiderDisks() {
    for (int index = 0; index < node_.disk_count(); ++index) {
      if (!node_.disk(index).offers_slots) continue;
      disks().candidates.Consider(
          index, node_.pool({Scope::kDisk, index}),
          ScratchCharges(index, demand_.slots[Scope::kDisk].back()),
          (HasClass(index) ? 0 : kWrongClass) + (InService(index) ? 0 : kOutOfService),
          AffordableSlots(index));
    }
  }

  // The most basic reason why too few pools of this kind can take the pod.
  Refusal WhyTooFew(Scope kind) const {
    const auto count = std::ssize(demand_.slots[kind]);
    const Resource lacking = selections_[kind].candidates.lacking();
    if (kind == Scope::kNuma) {
      if (node_.pool_count(kind) < count) return {Code::kTooFewNumaNodes, kNuma};
      const bool lacks_cores = demand_.exclusive && (lacking == kCpu || lacking == kExclusiveCores);
      return {lacks_cores ? Code::kNoFreeCores : Code::kNumaFull, lacking};
    }
    int scratch = 0;
    int of_class = 0;
    int in_service = 0;
    for (int index = 0; index < node_.disk_count(); ++index) {
      if (!node_.disk(index).offers_slots) continue;
      ++scratch;
      of_class += HasClass(index);
      in_service += node_.OffersScratch(index, demand_.disk_class);
    }
    if (scratch < count) return {Code::kTooFewDisks, kDisk};
    if (of_class < count) return {Code::kNoSuchDiskClass, kDisk};
    if (in_service < count) return {Code::kDisksOutOfService, kDisk};
    return {Code::kDiskFull, lacking};
  }

  bool AssignSlots(Scope kind) {
    return selections_[kind].candidates.AssignSlots(demand_.slots[kind], selections_[kind].chosen);
  }

  double ScoreDisk(int disk, const Charges& charges) const {
    return ScorePool(node_.pool({Scope::kDisk, disk}), charges, search_.strategy);
  }

  // Over the scratch disks, or else for the default disk if the pod is charged there.
  std::optional<double> MeanDiskScore() const {
    const CandidateList& chosen = disks().chosen;
    if (!chosen.empty()) {
      double sum = 0;
      for (const Candidate& disk : chosen) sum += ScoreDisk(disk.index, disks().share);
      return sum / static_cast<double>(chosen.size());
    }
    if (!demand_.slots[Scope::kDisk].empty() || disks().share.empty()) return std::nullopt;
    const int disk = report_.DefaultDiskIndex();
    return disk < 0 ? std::nullopt : std::optional(ScoreDisk(disk, disks().share));
  }

  bool InService(int disk) const { return node_.disk(disk).in_service; }

  bool HasClass(int disk) const { return node_.DiskIsOfClass(disk, demand_.disk_class); }

  // 0 for a disk that is local to a chosen NUMA node, 2 for one that is not, and 1 if unknown.
  int Remoteness(int index) const {
    const DiskTraits& disk = node_.disk(index);
    if (numa().chosen.empty() || node_.pool_count(Scope::kNuma) == 1 ||
        IsLocal(disk, numa().chosen))
      return 0;
    return disk.numa.empty() ? 1 : 2;
  }

  std::optional<Resource> Lacks(int disk, const Charges& charges) const {
    for (const Amounts::Entry& charge : charges) {
      if (RoomIn(node_.pool({Scope::kDisk, disk}), charge.resource, search_.basis) <
          charge.amount) {
        return charge.resource;
      }
    }
    return std::nullopt;
  }

  // What the pod adds to a disk on which it holds `slots` slots. It comes on top of a volume's
  // charge on the same disk.
  Charges ScratchCharges(int disk, Amount slots) const {
    Charges charges = disks().share;
    AddSlots(node_, {Scope::kDisk, disk}, slots, charges);
    if (std::count(volume_disks_.begin(), volume_disks_.end(), disk) != 0) {
      for (const Amounts::Entry& share : VolumeShare(demand_, volume_disks_.size())) {
        if (Amounts::Entry* charge = FindResource(charges, share.resource)) {
          charge->amount = SaturatingAdd(charge->amount, share.amount);
        }
      }
    }
    return charges;
  }

  // A pod may hold more slots on its first disk than on its last, and `perSlot` charges grow with
  // the slots. Returns the largest of the pod's slot counts that this disk has room for.
  Amount AffordableSlots(int disk) const {
    const std::vector<int>& counts = demand_.slots[Scope::kDisk];
    if (search_.overbook || counts.front() == counts.back()) return kUnlimited;
    for (const int slots : counts) {
      if (!Lacks(disk, ScratchCharges(disk, slots))) return slots;
    }
    return 0;
  }

  std::tuple<bool, bool, double> VolumeMerit(int disk) const {
    const Charges charges = VolumeShare(demand_, demand_.claims.size());
    return {InService(disk), !Lacks(disk, charges), ScoreDisk(disk, charges)};
  }

  const Node& node_;
  const Report& report_;
  const Demand& demand_;
  const Search& search_;
  ByPoolKind<Selection> selections_;
  Indexes volume_disks_;
};

}  // namespace

Verdict ChoosePools(const Node& node, const Demand& demand, const Volumes& volumes,
                    const Search& search, bool pinned) {
  PoolChooser chooser(node, demand, search);
  std::optional<Refusal> refusal = chooser.FindVolumeDisks(volumes);
  if (!refusal && pinned) refusal = chooser.FindCandidates(Scope::kNuma);
  if (!refusal) refusal = chooser.FindCandidates(Scope::kDisk);
  if (!refusal) refusal = chooser.CheckDefaultDisk();
  if (refusal) return *refusal;
  const Scorer scorer = chooser.MakeScorer();
  refusal = chooser.Choose(scorer);
  if (refusal) return *refusal;
  return Fit{search.score_only ? Placement() : chooser.ToPlacement(), chooser.Score(scorer)};
}

}  // namespace berth
