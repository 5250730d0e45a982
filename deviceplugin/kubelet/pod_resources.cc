#include "deviceplugin/kubelet/pod_resources.h"

#include <filesystem>
#include <mutex>

#include "deviceplugin/kubelet/channel.h"
#include "proto/pod_resources.grpc.pb.h"

namespace berth::plugin {
namespace {

using FileClock = std::chrono::file_clock;

constexpr std::chrono::minutes kKubeletStart(1);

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
        for (const v1::PodList::Devices& devices : container.devices()) {
          for (const Scope kind : kPoolKinds) {
            if (devices.resource_name() != SlotResource(kind).name()) continue;
            listed.slots[kind].insert(devices.ids().begin(), devices.ids().end());
          }
        }
      }
    }
    return pods;
  }

  absl::StatusOr<StaticManagers> Managers() override {
    // The answer can change only in the kubelet's first moments, and the socket's age is the
    // kubelet's. After that, asking once a minute is enough.
    std::error_code absent;
    const FileClock::time_point started = std::filesystem::last_write_time(socket_, absent);
    const FileClock::time_point now = FileClock::now();
    const std::lock_guard lock(managers_mutex_);
    if (managers_asked_ > started + kKubeletStart && now < managers_asked_ + kKubeletStart) {
      return managers_;
    }
    BERTH_ASSIGN_OR_RETURN(const v1::Allocatable managed, Ask(&Stub::GetAllocatableResources));
    managers_asked_ = now;
    return managers_ = {.cpu = managed.cpus_size() > 0, .memory = managed.memory_size() > 0};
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

  std::mutex managers_mutex_;
  FileClock::time_point managers_asked_ = FileClock::time_point::min();
  StaticManagers managers_;
};

}  // namespace

std::unique_ptr<PodResourcesApi> DialPodResources(const HostPaths& host) {
  return std::make_unique<PodResourcesClient>(host.At(host.PodResourcesFolder() + "/kubelet.sock"));
}

}  // namespace berth::plugin
