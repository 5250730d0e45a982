#include "deviceplugin/kubelet/pod_resources.h"

#include <filesystem>
#include <mutex>

#include "deviceplugin/kubelet/channel.h"
#include "proto/pod_resources.grpc.pb.h"

namespace berth::plugin {
namespace {

using FileClock = std::chrono::file_clock;

constexpr std::chrono::minutes kKubeletStart(1);

IdSet NumaIdsOf(const v1::Topology& topology) {
  IdSet ids;
  for (const v1::Topology::NumaNode& numa : topology.nodes())
    ids.insert(static_cast<int>(numa.id()));
  return ids;
}

// `source` is a container, or all that is allocatable.
template <typename Source>
void AddKubeletResources(const Source& source, KubeletResources& resources) {
  resources.cpus.insert(source.cpus().begin(), source.cpus().end());
  for (const v1::Memory& memory : source.memory()) {
    resources.memory.push_back({Resource::Named(memory.resource_name()),
                                static_cast<Amount>(memory.bytes()), NumaIdsOf(memory.topology())});
  }
  // The kubelet lists memory in no fixed order.
  std::ranges::sort(resources.memory, [](const auto& a, const auto& b) {
    return a.resource != b.resource ? a.resource < b.resource : a.numa_nodes < b.numa_nodes;
  });
  for (const v1::Devices& devices : source.devices()) {
    const Resource resource = Resource::Named(devices.resource_name());
    if (IsSlotResource(resource)) continue;
    for (const std::string& id : devices.ids())
      resources.devices[resource][id].merge(NumaIdsOf(devices.topology()));
  }
}

class PodResourcesClient : public PodResourcesApi {
 public:
  explicit PodResourcesClient(std::string socket) : socket_(std::move(socket)) {}

  absl::StatusOr<std::vector<ListedPod>> ListPods() override {
    BERTH_ASSIGN_OR_RETURN(const v1::PodList list, Ask(&Stub::List));
    std::vector<ListedPod> pods;
    for (const v1::PodList::Pod& pod : list.pods()) {
      pods.push_back({pod.pod_namespace(), pod.name()});
      for (const v1::PodList::Container& container : pod.containers()) {
        auto& listed = pods.back().containers.emplace_back(ListedPod::Container{container.name()});
        AddKubeletResources(container, pods.back().held);
        for (const v1::Devices& devices : container.devices()) {
          for (const Scope kind : kPoolKinds) {
            if (devices.resource_name() != SlotResource(kind).name()) continue;
            listed.slots[kind].insert(devices.ids().begin(), devices.ids().end());
          }
        }
      }
    }
    return pods;
  }

  absl::StatusOr<KubeletResources> Allocatable(bool afresh) override {
    // The static managers can change only in the kubelet's first moments, and the socket's age is
    // the kubelet's. After that, asking once a minute is enough.
    std::error_code absent;
    const FileClock::time_point started = std::filesystem::last_write_time(socket_, absent);
    const FileClock::time_point now = FileClock::now();
    const std::lock_guard lock(allocatable_mutex_);
    if (afresh) asked_ = FileClock::time_point::min();
    if (asked_ > started + kKubeletStart && now < asked_ + kKubeletStart) return allocatable_;
    BERTH_ASSIGN_OR_RETURN(const v1::Allocatable reply, Ask(&Stub::GetAllocatableResources));
    asked_ = now;
    AddKubeletResources(reply, allocatable_ = {});
    return allocatable_;
  }

 private:
  using Stub = v1::PodResourcesLister::Stub;

  template <typename Reply>
  absl::StatusOr<Reply> Ask(grpc::Status (Stub::*method)(grpc::ClientContext*, const v1::Question&,
                                                         Reply*)) {
    std::unique_lock lock(mutex_);
    if (!stub_) stub_ = v1::PodResourcesLister::NewStub(Dial(socket_));
    const std::shared_ptr<Stub> stub = stub_;
    lock.unlock();

    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
    Reply reply;
    const absl::Status status = FromGrpc(((*stub).*method)(&context, {}, &reply));
    if (status.ok()) return reply;
    // gRPC would wait ever longer before it dials again.
    if (absl::IsUnavailable(status)) {
      lock.lock();
      stub_.reset();
    }
    return Within("ask the kubelet at " + socket_, status);
  }

  const std::string socket_;
  std::mutex mutex_;
  std::shared_ptr<Stub> stub_;

  std::mutex allocatable_mutex_;
  FileClock::time_point asked_ = FileClock::time_point::min();
  KubeletResources allocatable_;
};

}  // namespace

std::unique_ptr<PodResourcesApi> DialPodResources(const HostPaths& host) {
  return std::make_unique<PodResourcesClient>(host.At(host.PodResourcesFolder() + "/kubelet.sock"));
}

}  // namespace berth::plugin
