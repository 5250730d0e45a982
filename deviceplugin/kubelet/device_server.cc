#include "deviceplugin/kubelet/device_server.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <condition_variable>
#include <mutex>

#include "proto/device_plugin.grpc.pb.h"

namespace berth::plugin {

namespace api = v1beta1;

class DeviceServer::Service final : public api::DevicePlugin::Service {
 public:
  Service(Scope kind, DeviceHandler& handler, Histogram calls, std::function<void()> stream_changed)
      : kind_(kind),
        handler_(handler),
        calls_(std::move(calls)),
        stream_changed_(std::move(stream_changed)) {}

  ~Service() override { Close(); }

  bool listening() const { return server_ != nullptr; }

  absl::Status Listen(const std::string& socket) {
    Close();  // A server unlinks its path when it stops, so the old one must go first.
    grpc::ServerBuilder builder;
    builder.AddListeningPort("unix:" + socket, grpc::InsecureServerCredentials());
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    return server_ ? absl::OkStatus() : absl::UnavailableError("cannot listen on " + socket);
  }

  void SetDevices(SharedSlots slots) {
    const std::lock_guard lock(mutex_);
    slots_.swap(slots);
    if (slots == slots_ || *slots == *slots_) return;
    ++list_version_;
    changed_.notify_all();
  }

  void AwaitStream() {
    const std::lock_guard lock(mutex_);
    ++registration_;
    stream_ = Stream::kAwaited;
    changed_.notify_all();
  }

  Stream stream() {
    const std::lock_guard lock(mutex_);
    return stream_;
  }

  grpc::Status GetDevicePluginOptions(grpc::ServerContext*, const api::Empty*,
                                      api::Options* options) override {
    options->set_wants_pre_start(true);
    options->set_has_preferences(true);
    return grpc::Status::OK;
  }

  grpc::Status ListAndWatch(grpc::ServerContext* context, const api::Empty*,
                            grpc::ServerWriter<api::DeviceList>* stream) override {
    std::unique_lock lock(mutex_);
    const int registration = registration_;
    const auto set_stream = [&](Stream state) {
      if (registration != registration_) return;
      stream_ = state;
      stream_changed_();
    };
    // A synchronous handler learns that the kubelet has hung up only by asking.
    for (int sent = -1; registration == registration_ && !context->IsCancelled();) {
      if (sent == list_version_) {
        changed_.wait_for(lock, std::chrono::seconds(5));
        continue;
      }
      sent = list_version_;
      api::DeviceList list;
      for (const std::string& slot : *slots_) {
        api::DeviceList::Device* device = list.add_devices();
        device->set_id(slot);
        device->set_health("Healthy");
      }
      lock.unlock();
      const bool written = stream->Write(list);
      lock.lock();
      if (!written) break;
      set_stream(Stream::kOpen);
    }
    set_stream(Stream::kClosed);
    return grpc::Status::OK;
  }

  grpc::Status GetPreferredAllocation(grpc::ServerContext*, const api::Offers* offers,
                                      api::IdLists* reply) override {
    const Stopwatch stopwatch(calls_, "GetPreferredAllocation");
    for (const api::Offers::Offer& offer : offers->containers()) {
      api::IdList* preferred = reply->add_containers();
      for (const std::string& id :
           handler_.PreferSlots(kind_, {{offer.available().begin(), offer.available().end()},
                                        {offer.must_include().begin(), offer.must_include().end()},
                                        static_cast<std::size_t>(std::max(offer.size(), 0))})) {
        preferred->add_ids(id);
      }
    }
    return grpc::Status::OK;
  }

  grpc::Status Allocate(grpc::ServerContext*, const api::IdLists* request,
                        api::Grants* reply) override {
    const Stopwatch stopwatch(calls_, "Allocate");
    for (const api::IdList& container : request->containers()) {
      const ContainerGrant grant =
          handler_.Allocate(kind_, {container.ids().begin(), container.ids().end()});
      api::Grants::Grant* answer = reply->add_containers();
      answer->mutable_variables()->insert(grant.variables.begin(), grant.variables.end());
      for (const auto& [container_path, host_path, read_only] : grant.mounts) {
        api::Grants::Mount* mount = answer->add_mounts();
        mount->set_container_path(container_path);
        mount->set_host_path(host_path);
        mount->set_read_only(read_only);
      }
    }
    return grpc::Status::OK;
  }

  grpc::Status PreStartContainer(grpc::ServerContext*, const api::IdList* request,
                                 api::Empty*) override {
    const Stopwatch stopwatch(calls_, "PreStartContainer");
    const absl::Status status =
        handler_.PreStart(kind_, {request->ids().begin(), request->ids().end()});
    return {static_cast<grpc::StatusCode>(status.code()), Message(status)};
  }

 private:
  void Close() {
    if (!server_) return;
    AwaitStream();
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
    server_.reset();
  }

  const Scope kind_;
  DeviceHandler& handler_;
  const Histogram calls_;
  const std::function<void()> stream_changed_;

  std::mutex mutex_;  // Guards these five.
  std::condition_variable changed_;
  SharedSlots slots_ = std::make_shared<const SlotIds>();
  int list_version_ = 0;
  int registration_ = 0;  // Counts registrations, so that an older stream knows to end.
  Stream stream_ = Stream::kAwaited;

  std::unique_ptr<grpc::Server> server_;
};

DeviceServer::DeviceServer(Scope kind, DeviceHandler& handler, Histogram calls,
                           std::function<void()> stream_changed)
    : service_(
          std::make_unique<Service>(kind, handler, std::move(calls), std::move(stream_changed))) {}
DeviceServer::~DeviceServer() = default;

absl::Status DeviceServer::Listen(const std::string& socket) { return service_->Listen(socket); }
bool DeviceServer::listening() const { return service_->listening(); }
void DeviceServer::SetDevices(SharedSlots slots) { service_->SetDevices(std::move(slots)); }
void DeviceServer::AwaitStream() { service_->AwaitStream(); }
DeviceServer::Stream DeviceServer::stream() const { return service_->stream(); }

}  // namespace berth::plugin
