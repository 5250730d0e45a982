// Runs a DiskSweeper for each disk, and forgets the assignments of pods that are cleared up.
#pragma once

#include <future>

#include "deviceplugin/host/io_queue.h"
#include "deviceplugin/scratch/disk_sweeper.h"

namespace berth::plugin {

// Each disk is swept on a thread of its own. So a disk that is frozen, or holds millions of files,
// delays no eviction and no clean-up on another disk. Not thread-safe.
class ScratchManager {
 public:
  ScratchManager(NodeState& state, PodResourcesApi& kubelet, const PodSource& source)
      : state_(state), kubelet_(kubelet), source_(source) {}
  ~ScratchManager() { stop_.request_stop(); }

  // Starts a sweep of each disk that has none under way, and waits for those for at most `timeout`
  // in all. One that takes longer goes on, and a later call collects it. It can also wait for
  // the API server, to confirm that a pod is gone. Call this every few seconds.
  void Sweep(Clock::time_point now, std::chrono::milliseconds timeout = std::chrono::seconds(1));

 private:
  struct Worker {
    Worker(NodeState& state, PodResourcesApi& kubelet, const PodSource& source)
        : sweeper(state, kubelet, source) {}
    ~Worker() {
      if (running.valid()) running.wait();
    }

    DiskSweeper sweeper;
    std::set<std::string> cleared;               // What the last sweep returned.
    std::future<std::set<std::string>> running;  // It uses `sweeper`.
    IoQueue queue;
  };

  void Start(const HostPaths& host, const HostDisk& disk, Clock::time_point now);
  void ForgetClearedPods();

  NodeState& state_;
  PodResourcesApi& kubelet_;
  const PodSource& source_;
  std::stop_source stop_;
  std::map<std::string, Worker> workers_;  // By disk id.
};

}  // namespace berth::plugin
