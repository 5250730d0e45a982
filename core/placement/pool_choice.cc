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

// One attempt. Each step either narrows the choice or says why there is none.
class Seater {
 public:
  Seater(const Node& node, const Demand& demand, const Search& search)
      : node_(node),
        report_(node.report()),
        demand_(demand),
        search_(search),
        numa_candidates_(search, kNuma),
        disk_candidates_(search, kDisk) {}

  std::optional<Refusal> FindVolumeDisks(const Volumes& volumes) {
    if (demand_.claims.empty()) return std::nullopt;
    std::vector<std::string> taken;
    for (const std::string& claim : demand_.claims) {
      const Volumes::Candidates candidates = volumes.CandidatesFor(claim, report_, taken);
      const std::string* best = nullptr;
      int best_disk = -1;
      for (const std::string& name : candidates.names) {
        const int disk = report_.DiskIndex(report_.volumes.at(name));
        if (disk < 0) continue;
        if (best == nullptr || VolumeMerit(disk) > VolumeMerit(best_disk)) {
          best = &name;
          best_disk = disk;
        }
      }
      if (best == nullptr) {
        // An unbound claim with no candidate may yet be provisioned; bind will look again.
        if (candidates.bound && !search_.overbook) return Refusal{Code::kUnknownVolume};
        continue;
      }
      taken.push_back(*best);
      if (std::count(volume_disks_.begin(), volume_disks_.end(), best_disk) == 0) {
        volume_disks_.push_back(best_disk);
      }
    }
    for (const int disk : volume_disks_) {
      if (search_.overbook) break;
      if (!InService(disk)) return Refusal{Code::kDisksOutOfService, kDisk};
      if (const auto resource = Lacks(disk, VolumeShare(demand_, volume_disks_.size()))) {
        return Refusal{Code::kVolumeDiskFull, *resource};
      }
    }
    return std::nullopt;
  }

  std::optional<Refusal> FindNumaCandidates() {
    const std::size_t count = demand_.slots[Scope::kNuma].size();
    if (count == 0) return std::nullopt;
    if (std::cmp_less(node_.numa_count(), count) && !search_.overbook) {
      return Refusal{Code::kTooFewNumaNodes, kNuma};
    }
    numa_share_ = NumaShare(node_, demand_, count);
    Charges charges = numa_share_;
    charges.push_back({kNuma, demand_.slots[Scope::kNuma].back()});
    for (int index = 0; index < node_.numa_count(); ++index) {
      numa_candidates_.Consider(index, node_.numa_pool(index), charges);
    }
    if (numa_candidates_.Narrow(count)) return std::nullopt;
    return Refusal{Code::kNumaFull, numa_candidates_.lacking()};
  }

  std::optional<Refusal> FindDiskCandidates() {
    const std::size_t count = demand_.slots[Scope::kDisk].size();
    disk_share_ = DiskShare(node_, demand_, std::max<std::size_t>(count, 1));
    if (count == 0) return CheckDefaultDisk();
    std::size_t scratch = 0;
    std::size_t of_class = 0;
    std::size_t in_service = 0;
    for (int index = 0; index < node_.disk_count(); ++index) {
      if (!node_.disk(index).offers_slots) continue;
      const bool right_class = HasClass(index);
      ++scratch;
      of_class += right_class;
      in_service += right_class && InService(index);
      disk_candidates_.Consider(
          index, node_.disk_pool(index), ScratchCharges(index, demand_.slots[Scope::kDisk].back()),
          (right_class ? 0 : kWrongClass) + (InService(index) ? 0 : kOutOfService),
          AffordableSlots(index));
    }
    if (disk_candidates_.Narrow(count)) return std::nullopt;
    if (scratch < count) return Refusal{Code::kTooFewDisks, kDisk};
    if (of_class < count) return Refusal{Code::kNoSuchDiskClass, kDisk};
    if (in_service < count) return Refusal{Code::kDisksOutOfService, kDisk};
    return Refusal{Code::kDiskFull, disk_candidates_.lacking()};
  }

  std::optional<Refusal> Choose() {
    const std::size_t disk_count = demand_.slots[Scope::kDisk].size();
    numa_ = ChooseNumaNodes(node_, numa_candidates_.list(), demand_.slots[Scope::kNuma].size(),
                            {volume_disks_, disk_candidates_.list(), disk_count});
    if (!numa_candidates_.Seat(demand_.slots[Scope::kNuma], numa_))
      return Refusal{Code::kNumaFull, kNuma};

    // Local disks, then those that might be, then the rest; each kind by score.
    for (const int remoteness : {0, 1, 2}) {
      for (const Candidate& disk : disk_candidates_.list()) {
        if (disks_.size() < disk_count && Remoteness(disk.index) == remoteness) {
          disks_.push_back(disk);
        }
      }
    }
    if (disk_candidates_.Seat(demand_.slots[Scope::kDisk], disks_)) return std::nullopt;
    const int best = disks_.front().index;
    return Refusal{
        Code::kDiskFull,
        Lacks(best, ScratchCharges(best, demand_.slots[Scope::kDisk].front())).value_or(kDisk)};
  }

  Placement Seats() const {
    Placement placement;
    for (const Candidate& numa : numa_) {
      placement.numa_nodes.push_back(report_.numa_nodes[numa.index].id);
    }
    for (const Candidate& disk : disks_) placement.disks.push_back(report_.disks[disk.index].id);
    for (const int disk : volume_disks_) placement.volume_disks.push_back(report_.disks[disk].id);
    return placement;
  }

  double Score() const {
    const Indexes numa = IndexesOf(numa_);
    Indexes disks = IndexesOf(disks_);
    double remote = 0;
    for (const int disk : disks) remote += Remoteness(disk) / 2.0;
    for (const int disk : volume_disks_) remote += Remoteness(disk) / 2.0;
    const auto used = static_cast<double>(disks.size() + volume_disks_.size());
    if (demand_.slots[Scope::kDisk].empty() && !disk_share_.empty() &&
        report_.DefaultDiskIndex() >= 0) {
      disks.push_back(report_.DefaultDiskIndex());
    }
    return ScoreNode(node_, demand_,
                     {.numa = numa,
                      .numa_charges = numa_share_,
                      .disks = disks,
                      .disk_charges = disk_share_,
                      .local_disks = used == 0 ? 1 : 1 - remote / used,
                      .closeness = Closeness(report_, numa_),
                      .unpinned = numa.size() < demand_.slots[Scope::kNuma].size()},
                     search_.strategy);
  }

 private:
  bool InService(int disk) const { return node_.disk(disk).in_service; }

  bool HasClass(int disk) const { return node_.DiskIsOfClass(disk, demand_.disk_class); }

  int Remoteness(int index) const {
    const DiskTraits& disk = node_.disk(index);
    if (numa_.empty() || node_.numa_count() == 1 || IsLocal(disk, numa_)) return 0;
    return disk.numa.empty() ? 1 : 2;
  }

  std::optional<Resource> Lacks(int disk, const Charges& charges) const {
    for (const Amounts::Entry& charge : charges) {
      if (RoomIn(node_.disk_pool(disk), charge.resource, search_.basis) < charge.amount) {
        return charge.resource;
      }
    }
    return std::nullopt;
  }

  // What a scratch seat adds to a disk. It comes on top of a volume's charge on the same disk.
  Charges ScratchCharges(int disk, Amount slots) const {
    Charges charges = disk_share_;
    AddDiskSlots(node_, disk, slots, charges);
    if (std::count(volume_disks_.begin(), volume_disks_.end(), disk) != 0) {
      for (const Amounts::Entry& share : VolumeShare(demand_, volume_disks_.size())) {
        if (Amounts::Entry* charge = FindResource(charges, share.resource)) {
          charge->amount = SaturatingAdd(charge->amount, share.amount);
        }
      }
    }
    return charges;
  }

  // Default charges grow with the slots, so a disk may bear only the pod's smaller seats.
  Amount AffordableSlots(int disk) const {
    const std::vector<int>& seats = demand_.slots[Scope::kDisk];
    if (search_.overbook || seats.front() == seats.back()) return kUnlimited;
    for (const int slots : seats) {
      if (!Lacks(disk, ScratchCharges(disk, slots))) return slots;
    }
    return 0;
  }

  std::tuple<bool, bool, double> VolumeMerit(int disk) const {
    const Charges charges = VolumeShare(demand_, demand_.claims.size());
    return {InService(disk), !Lacks(disk, charges),
            ScorePool(node_.disk_pool(disk), charges, search_.strategy)};
  }

  std::optional<Refusal> CheckDefaultDisk() const {
    if (disk_share_.empty() || search_.overbook) return std::nullopt;
    const int disk = report_.DefaultDiskIndex();
    if (disk < 0) return Refusal{Code::kDefaultDiskFull, disk_share_.front().resource};
    if (!HasClass(disk)) return Refusal{Code::kNoSuchDiskClass, kDisk};
    if (!InService(disk)) return Refusal{Code::kDisksOutOfService, kDisk};
    if (const auto resource = Lacks(disk, disk_share_)) {
      const bool offered = FindResource(node_.disk_pool(disk), *resource) != nullptr;
      return Refusal{offered ? Code::kDefaultDiskFull : Code::kNotOnDefaultDisk, *resource};
    }
    return std::nullopt;
  }

  const Node& node_;
  const Report& report_;
  const Demand& demand_;
  const Search& search_;
  Charges numa_share_;
  Charges disk_share_;
  Candidates numa_candidates_;
  Candidates disk_candidates_;
  Indexes volume_disks_;
  CandidateList numa_;
  CandidateList disks_;
};

}  // namespace

Verdict FindSeats(const Node& node, const Demand& demand, const Volumes& volumes,
                  const Search& search, bool pinned) {
  Seater seater(node, demand, search);
  std::optional<Refusal> refusal = seater.FindVolumeDisks(volumes);
  if (!refusal && pinned) refusal = seater.FindNumaCandidates();
  if (!refusal) refusal = seater.FindDiskCandidates();
  if (!refusal) refusal = seater.Choose();
  if (refusal) return *refusal;
  return Fit{search.score_only ? Placement() : seater.Seats(), seater.Score()};
}

}  // namespace berth
