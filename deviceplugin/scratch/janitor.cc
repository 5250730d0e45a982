#include "deviceplugin/scratch/janitor.h"

#include "support/deadline.h"
#include "support/log.h"

namespace berth::plugin {

std::set<std::string> Janitor::Claim(const Snapshot& snapshot, std::vector<Found>& disks,
                                     Clock::time_point now) {
  std::vector<const ScratchFolder*> unclaimed;
  for (Found& found : disks) {
    for (ScratchFolder& folder : found.folders) {
      for (const auto& [uid, assignment] : snapshot.assignments) {
        if (folder.owner.empty() && !assignment.gone &&
            assignment.disk_slots.contains(folder.slot) && found.area.SetOwner(folder, uid).ok()) {
          folder.owner = uid;
        }
      }
      if (folder.owner.empty()) unclaimed.push_back(&folder);
    }
  }

  const auto since_before = std::exchange(unclaimed_since_, {});
  std::set<std::string> abandoned;
  if (unclaimed.empty()) return abandoned;
  const auto listing = kubelet_.ListPods();
  if (!listing.ok()) return abandoned;
  for (const ScratchFolder* folder : unclaimed) {
    if (std::any_of(listing->begin(), listing->end(), [&](const ListedPod& pod) {
          return pod.Slots(kDisk).contains(folder->slot);
        })) {
      continue;
    }
    const auto before = since_before.find(folder->name);
    const Clock::time_point since = before != since_before.end() ? before->second : now;
    unclaimed_since_[folder->name] = since;
    if (now - since >= kUnclaimedFor) abandoned.insert(folder->name);
  }
  return abandoned;
}

std::set<std::string> Janitor::Departed(const Snapshot& snapshot,
                                        const std::vector<Found>& disks) const {
  const absl::StatusOr<Cgroups>& cgroups = snapshot.outlook->machine.cgroups;
  if (!cgroups.ok()) return {};
  std::set<std::string> owners;
  for (const auto& [uid, assignment] : snapshot.assignments) owners.insert(uid);
  for (const Found& found : disks) {
    for (const ScratchFolder& folder : found.folders) owners.insert(folder.owner);
  }
  owners.erase("");

  std::set<std::string> departed;
  std::set<std::string> unseen;
  for (const std::string& uid : owners) {
    const auto pod = snapshot.pods.find(uid);
    const bool listed = pod != snapshot.pods.end();
    if ((listed && pod->second->phase != kube::Pod::Phase::kEnded) || cgroups->OfPod(uid)) continue;
    const auto assignment = snapshot.assignments.find(uid);
    const bool seen_going = assignment != snapshot.assignments.end() && assignment->second.gone;
    (listed || seen_going ? departed : unseen).insert(uid);
  }
  if (unseen.empty()) return departed;

  // The watch may just be behind. A list that starts now is newer than any of these folders.
  const auto fresh = source_.List(std::chrono::seconds(10));
  if (!fresh.ok()) return departed;
  for (const PodPtr& pod : *fresh) {
    if (pod->phase != kube::Pod::Phase::kEnded) unseen.erase(pod->kubelet_uid);
  }
  departed.merge(unseen);
  return departed;
}

bool Janitor::Probe(const Found& found) {
  const std::string& id = found.disk->id;
  PendingProbe& probe = probes_[id];
  if (!probe.result.valid()) probe = {Detach([area = found.area] { return area.Probe(); })};
  if (probe.result.wait_for(kProbePatience) != std::future_status::ready) {
    if (Clock::now() - probe.started >= kFolderPatience) {
      state_.Change([&](Snapshot& shared) { shared.write_errors.try_emplace(id, "it hangs"); });
    }
    return false;
  }
  if (probe.result.get().ok())
    state_.Change([&](Snapshot& shared) { shared.write_errors.erase(id); });
  probes_.erase(id);
  return true;
}

bool Janitor::Remove(const Found& found, const ScratchFolder& folder, const std::stop_token& stop) {
  const absl::Status removed = found.area.Remove(folder, stop);
  if (removed.ok()) {
    LogInfo("removed scratch folder {} under {}", folder.name, found.disk->settings.path);
  } else if (std::exchange(last_error_, Message(removed)) != Message(removed)) {
    LogWarn("cannot remove a scratch folder: {}", last_error_);
  }
  return removed.ok();
}

absl::StatusOr<ScratchSurvey> Janitor::Measure(const Snapshot& snapshot, const Found& found,
                                               const std::vector<const ScratchFolder*>& folders,
                                               Clock::time_point now, const std::stop_token& stop) {
  const std::string path = snapshot.outlook->machine.host.At(found.disk->settings.path);
  BERTH_ASSIGN_OR_RETURN(const Space before, ReadSpace(path));
  Walk& walk = walks_[found.disk->id];
  const auto last = snapshot.scratch.find(found.disk->id);
  if (last != snapshot.scratch.end() && before.free == walk.free &&
      folders.size() == walk.folders && now < walk.at + kWalkAnyway) {
    return last->second;
  }
  walk = {now, before.free, folders.size()};

  ScratchSurvey survey;
  for (const ScratchFolder* folder : folders) {
    survey.bytes[folder->owner.empty() ? folder->name : folder->owner] +=
        found.area.Measure(*folder, stop);
  }
  BERTH_ASSIGN_OR_RETURN(survey.space, ReadSpace(path));
  return survey;
}

void Janitor::Sweep(Clock::time_point now, const std::stop_token& stop) {
  const std::shared_ptr<const Outlook> outlook =
      state_.With([](const Snapshot& snapshot) { return snapshot.outlook; });
  if (!outlook) return;
  const HostPaths& host = outlook->machine.host;
  std::vector<Found> disks;
  for (const HostDisk& disk : outlook->machine.disks.disks) {
    const ScratchArea area(host, disk.settings.path);
    // One that has left the configuration is listed until its pods' folders have gone.
    if (!disk.pulled) disks.push_back({&disk, area, area.List()});
  }
  // After the folders were listed, so that it knows the pod of each.
  const Snapshot snapshot = state_.Get();
  const std::set<std::string> abandoned = Claim(snapshot, disks, now);
  const std::set<std::string> departed = Departed(snapshot, disks);
  const auto is_leaving = [&](const ScratchFolder& folder) {
    return departed.contains(folder.owner) || abandoned.contains(folder.name);
  };

  std::set<std::string> cleared = departed;
  std::map<std::string, ScratchSurvey> surveys;
  for (const Found& found : disks) {
    const std::string& id = found.disk->id;
    // A removal on a frozen file system would never return, and hold up every other disk.
    const bool doubtful =
        snapshot.write_errors.contains(id) || std::ranges::any_of(found.folders, is_leaving);
    if (doubtful && !found.disk->detached && !Probe(found)) {
      for (const ScratchFolder& folder : found.folders) cleared.erase(folder.owner);
      if (snapshot.scratch.contains(id)) surveys[id] = snapshot.scratch.at(id);
      continue;
    }
    std::vector<const ScratchFolder*> staying;
    for (const ScratchFolder& folder : found.folders) {
      if (is_leaving(folder)) {
        if (Remove(found, folder, stop)) continue;
        cleared.erase(folder.owner);
      }
      staying.push_back(&folder);
    }
    if (staying.empty() || !found.disk->missing.empty()) continue;
    if (auto survey = Measure(snapshot, found, staying, now, stop); survey.ok()) {
      surveys[id] = *std::move(survey);
    }
  }
  if (stop.stop_requested()) return;

  const auto store = [&](Snapshot& shared) {
    shared.scratch = std::move(surveys);
    for (const std::string& uid : cleared) shared.assignments.erase(uid);
  };
  cleared.empty() ? state_.With(store) : state_.Change(store);
}

}  // namespace berth::plugin
