#include "tests/deviceplugin/fake_kubelet.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <list>
#include <thread>

#include "deviceplugin/kubelet/channel.h"
#include "proto/device_plugin.grpc.pb.h"

namespace berth::plugin {

class FakeDeviceManager::Service final : public v1beta1::Registration::Service {
 public:
  using Stub = v1beta1::DevicePlugin::Stub;

  explicit Service(const std::string& folder) : folder_(folder) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      std::error_code gone;
      if (!entry.is_directory(gone)) std::filesystem::remove(entry, gone);
    }
    grpc::ServerBuilder builder;
    builder.AddListeningPort("unix:" + folder + "/kubelet.sock", grpc::InsecureServerCredentials());
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
  }

  ~Service() override {
    server_->Shutdown();
    std::unique_lock lock(mutex_);
    for (Watch& watch : watches_) watch.context.TryCancel();
    lock.unlock();
    watches_.clear();
  }

  grpc::Status Register(grpc::ServerContext*, const v1beta1::RegisterRequest* request,
                        v1beta1::Empty*) override {
    const Scope kind = request->resource_name() == kNuma.name() ? Scope::kNuma : Scope::kDisk;
    const std::shared_ptr<Stub> stub =
        v1beta1::DevicePlugin::NewStub(Dial(folder_ + "/" + request->socket_name()));
    grpc::ClientContext context;
    v1beta1::Options options;
    grpc::Status status = stub->GetDevicePluginOptions(&context, {}, &options);
    if (!status.ok()) return status;

    const std::lock_guard lock(mutex_);
    stubs_[kind] = stub;
    Watch& watch = watches_.emplace_back();
    watch.thread = std::jthread([this, kind, stub, &watch] {
      const auto stream = stub->ListAndWatch(&watch.context, {});
      for (v1beta1::DeviceList list; stream->Read(&list);) {
        const std::lock_guard devices_lock(mutex_);
        devices_[kind].clear();
        for (const auto& device : list.devices()) devices_[kind].insert(device.id());
      }
    });
    return status;
  }

  SlotIds Devices(Scope kind) {
    const std::lock_guard lock(mutex_);
    return devices_[kind];
  }

  template <typename Request, typename Reply>
  absl::Status Call(Scope kind,
                    grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                    const Request& request, Reply& reply) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Stub> stub = stubs_[kind];
    lock.unlock();
    grpc::ClientContext context;
    return FromGrpc(((*stub).*method)(&context, request, &reply));
  }

 private:
  struct Watch {
    grpc::ClientContext context;
    std::jthread thread;
  };

  const std::string folder_;
  std::mutex mutex_;
  ByPoolKind<std::shared_ptr<Stub>> stubs_;
  ByPoolKind<SlotIds> devices_;
  std::list<Watch> watches_;
  std::unique_ptr<grpc::Server> server_;
};

FakeDeviceManager::FakeDeviceManager(const std::string& folder)
    : service_(std::make_unique<Service>(folder)) {}
FakeDeviceManager::~FakeDeviceManager() = default;

SlotIds FakeDeviceManager::Devices(Scope kind) { return service_->Devices(kind); }

std::pair<SlotIds, ContainerGrant> FakeDeviceManager::Allocate(Scope kind, const SlotIds& taken) {
  v1beta1::Offers offers;
  v1beta1::Offers::Offer& offer = *offers.add_containers();
  offer.set_size(1);
  for (const std::string& id : Devices(kind)) {
    if (!taken.contains(id)) offer.add_available(id);
  }
  v1beta1::IdLists ids;
  v1beta1::Grants grants;
  absl::Status status = service_->Call(kind, &Service::Stub::GetPreferredAllocation, offers, ids);
  status.Update(service_->Call(kind, &Service::Stub::Allocate, ids, grants));
  EXPECT_EQ(Message(status), "");
  if (!status.ok()) return {};

  ContainerGrant grant;
  for (const auto& mount : grants.containers(0).mounts()) {
    grant.mounts.push_back({mount.container_path(), mount.host_path()});
  }
  for (const auto& variable : grants.containers(0).variables()) {
    grant.variables[variable.first] = variable.second;
  }
  return {{ids.containers(0).ids().begin(), ids.containers(0).ids().end()}, grant};
}

absl::Status FakeDeviceManager::PreStart(Scope kind, const SlotIds& ids) {
  v1beta1::IdList request;
  for (const std::string& id : ids) request.add_ids(id);
  v1beta1::Empty reply;
  return service_->Call(kind, &Service::Stub::PreStartContainer, request, reply);
}

}  // namespace berth::plugin
