#include "core/model/volumes.h"

namespace berth {
namespace {

bool Suits(const Volume& volume, const Claim& claim) {
  return volume.storage_class == claim.storage_class && volume.size >= claim.size &&
         volume.block == claim.block &&
         std::ranges::includes(volume.access_modes, claim.access_modes) &&
         AllHold(claim.selector, volume.labels);
}

}  // namespace

bool Volumes::TiesToNode(const std::string& claim) const {
  const auto known = claims.find(claim);
  return known != claims.end() && !known->second.deleting && volumes.contains(known->second.volume);
}

bool Volumes::AreAllOn(std::span<const std::string> pod_claims, const Report& report) const {
  return std::ranges::all_of(pod_claims, [&](const std::string& claim) {
    const Candidates candidates = CandidatesFor(claim, report);
    return candidates.bound && !candidates.names.empty();
  });
}

Volumes::Candidates Volumes::CandidatesFor(const std::string& claim, const Report& report,
                                           std::span<const std::string> taken) const {
  const auto known = claims.find(claim);
  if (known != claims.end() && !known->second.volume.empty()) {
    if (!report.volumes.contains(known->second.volume)) return {.bound = true};
    return {.bound = true, .names = {known->second.volume}};
  }
  // With no claim to go by, only a volume that names it can be its volume.
  Candidates candidates{.bound = known == claims.end()};
  Amount smallest = kUnlimited;
  for (const auto& [name, disk] : report.volumes) {
    const auto found = volumes.find(name);
    if (found == volumes.end() || found->second.released) continue;
    const Volume& volume = found->second;
    if (volume.claim == claim) return {.bound = true, .names = {name}};
    if (known == claims.end() || !volume.claim.empty() || volume.size > smallest ||
        !Suits(volume, known->second) || std::ranges::count(taken, name) != 0) {
      continue;
    }
    if (volume.size < smallest) candidates.names.clear();
    smallest = volume.size;
    candidates.names.push_back(name);
  }
  return candidates;
}

int Volumes::ProvisioningDisk(const std::string& claim, const Report& report) const {
  const auto known = claims.find(claim);
  return known == claims.end() ? -1 : report.DiskIndexOfClass(known->second.storage_class);
}

std::optional<std::vector<std::string>> Volumes::CorrectedDisks(
    std::span<const std::string> pod_claims, const Report& report,
    std::span<const std::string> proposed) const {
  std::vector<std::string> disks;
  for (const std::string& claim : pod_claims) {
    const Candidates candidates = CandidatesFor(claim, report);
    if (!candidates.bound) return std::nullopt;
    if (candidates.names.empty()) {
      // Only a claim that is bound to a volume that is not local is certain to be on no disk.
      const auto known = claims.find(claim);
      if (known == claims.end() || volumes.contains(known->second.volume) ||
          ProvisioningDisk(claim, report) >= 0) {
        return std::nullopt;
      }
      continue;
    }
    const std::string& disk = report.volumes.at(candidates.names.front());
    if (std::ranges::count(disks, disk) == 0) disks.push_back(disk);
  }
  if (std::is_permutation(disks.begin(), disks.end(), proposed.begin(), proposed.end()))
    return std::nullopt;
  return disks;
}

}  // namespace berth
