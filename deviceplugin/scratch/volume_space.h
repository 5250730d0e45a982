// Keeps scratch folders from being promised the space that bound PersistentVolumes may still fill.
//
// What a volume holds is part of its disk's outside load already. So only the rest of its size is
// held for it: a volume of 100 GiB with 30 GiB of files holds 70 GiB.
#pragma once

#include <future>

#include "deviceplugin/host/io_queue.h"
#include "deviceplugin/state/node_state.h"

namespace berth::plugin {

// Adds the volumes' holds to the disks of `report`. A volume that has not been measured holds its
// whole size. A pure function.
void HoldSpaceForVolumes(const HostDisks& disks, const Snapshot& snapshot, Report& report);

// Measures the volumes that share a file system with scratch folders. Each disk has a thread of its
// own, so a volume with millions of files delays nothing else. Not thread-safe.
class VolumeMeter {
 public:
  // A disk's volumes are measured at most this often, and for at most a hundredth of the time.
  static constexpr std::chrono::minutes kInterval{1};

  explicit VolumeMeter(NodeState& state) : state_(state) {}
  ~VolumeMeter() { stop_.request_stop(); }

  // Records the measurements that have ended in the state, and starts those that are due. It never
  // waits. Call it every few seconds.
  void Step(Clock::time_point now);

 private:
  struct Measurement {
    std::map<std::string, Amount> use;  // By volume.
    Clock::duration took{};
  };
  struct Worker {
    VolumeSources measured;  // What the latest measurement was of.
    std::map<std::string, Amount> use;
    Clock::time_point due;
    std::future<Measurement> running;
    IoQueue queue;
  };

  void Collect(const HostDisk& disk, Worker& worker, Clock::time_point now);
  void Start(const HostPaths& host, const HostDisk& disk, Worker& worker);

  NodeState& state_;
  std::stop_source stop_;
  std::map<std::string, Worker> workers_;  // By disk id.
};

}  // namespace berth::plugin
