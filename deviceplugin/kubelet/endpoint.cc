#include "deviceplugin/kubelet/endpoint.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/kubelet/channel.h"
#include "proto/device_plugin.grpc.pb.h"
#include "support/log.h"
#include "support/periodic.h"

namespace berth::plugin {

namespace api = v1beta1;
using std::chrono::milliseconds;
using std::chrono::seconds;

class DeviceEndpoint::Service final : public api::DevicePlugin::Service {
 public:
  Service(Resource kind, const std::string& folder, Admission& admission, Histogram calls)
      : kind_(kind),
        folder_(folder),
        socket_name_(kind == kNuma ? "berth-numa.sock" : "berth-disk.sock"),
        admission_(admission),
        calls_(std::move(calls)) {}

  void Advertise(SlotIds slots) {
    const std::lock_guard lock(mutex_);
    if (!keeper_.joinable()) {
      keeper_ = std::jthread([this](const std::stop_token& stop) { Keep(stop); });
      connected_ = absl::UnavailableError("not registered with the kubelet yet");
    }
    if (slots == slots_) return;
    slots_ = std::move(slots);
    ++list_version_;
    changed_.notify_all();
  }

  absl::Status Connected() {
    const std::lock_guard lock(mutex_);
    return Within(kind_.name(), connected_);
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
    ++streams_;
    connected_ = absl::OkStatus();
    // A synchronous handler learns that the kubelet has hung up only by asking.
    for (int sent = -1; !closing_ && !context->IsCancelled();) {
      if (sent == list_version_) {
        changed_.wait_for(lock, seconds(5));
        continue;
      }
      sent = list_version_;
      api::DeviceList list;
      for (const std::string& slot : slots_) {
        api::DeviceList::Device* device = list.add_devices();
        device->set_id(slot);
        device->set_health("Healthy");
      }
      lock.unlock();
      const bool written = stream->Write(list);
      lock.lock();
      if (!written) break;
    }
    if (--streams_ == 0) connected_ = absl::UnavailableError("the kubelet has hung up");
    eventfd_write(wake_.get(), 1);
    return grpc::Status::OK;
  }

  grpc::Status GetPreferredAllocation(grpc::ServerContext*, const api::Offers* offers,
                                      api::IdLists* reply) override {
    const Stopwatch stopwatch(calls_, "GetPreferredAllocation");
    for (const api::Offers::Offer& offer : offers->containers()) {
      api::IdList* preferred = reply->add_containers();
      for (const std::string& id :
           admission_.Prefer(kind_, {{offer.available().begin(), offer.available().end()},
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
      const Grant grant =
          admission_.Allocate(kind_, {container.ids().begin(), container.ids().end()});
      api::Grants::Grant* answer = reply->add_containers();
      answer->mutable_variables()->insert(grant.variables.begin(), grant.variables.end());
      for (const auto& [container_path, host_path] : grant.mounts) {
        api::Grants::Mount* mount = answer->add_mounts();
        mount->set_container_path(container_path);
        mount->set_host_path(host_path);
      }
    }
    return grpc::Status::OK;
  }

  grpc::Status PreStartContainer(grpc::ServerContext*, const api::IdList* request,
                                 api::Empty*) override {
    const Stopwatch stopwatch(calls_, "PreStartContainer");
    const absl::Status status =
        admission_.PreStart(kind_, {request->ids().begin(), request->ids().end()});
    return {static_cast<grpc::StatusCode>(status.code()), Message(status)};
  }

 private:
  std::string socket() const { return folder_ + "/" + socket_name_; }

  // The kubelet empties the folder when it starts, and never dials twice. Pods that it is admitting
  // again fail if the plugin is late, so this reacts to the folder and does not only poll.
  void Keep(const std::stop_token& stop) {
    const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    inotify_add_watch(watch.get(), folder_.c_str(), IN_CREATE | IN_DELETE);
    const std::stop_callback on_stop(stop, [this] { eventfd_write(wake_.get(), 1); });
    std::string last_error;
    Clock::time_point stream_due;
    while (!stop.stop_requested()) {
      const bool streaming = Connected().ok();
      if (streaming) stream_due = {};
      if (!Exists(socket()) || (!streaming && Clock::now() >= stream_due)) {
        const absl::Status status = ServeAndRegister();
        stream_due = status.ok() ? Clock::now() + seconds(10) : Clock::time_point();
        if (status.ok()) {
          LogInfo("registered {} with the kubelet", kind_.name());
        } else if (Message(status) != last_error) {
          LogWarn("cannot register {} yet: {}", kind_.name(), Message(status));
        }
        last_error = Message(status);
        // Not at full speed, should the kubelet hang up at once or its socket not listen yet.
        SleepFor(milliseconds(20), stop);
      }
      pollfd events[] = {{watch.get(), POLLIN}, {wake_.get(), POLLIN}};
      poll(events, 2, Connected().ok() ? 10'000 : 250);
      char buffer[4096];
      while (read(watch.get(), buffer, sizeof buffer) > 0) {
      }
      if (eventfd_t count = 0; eventfd_read(wake_.get(), &count) == 0) stream_due = {};
    }
    Close();
  }

  absl::Status ServeAndRegister() {
    // A server unlinks its path when it stops, so the old one goes first.
    if (!server_ || !Exists(socket())) {
      Close();
      grpc::ServerBuilder builder;
      builder.AddListeningPort("unix:" + socket(), grpc::InsecureServerCredentials());
      builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
      builder.RegisterService(this);
      server_ = builder.BuildAndStart();
      if (!server_) return absl::UnavailableError("cannot listen on " + socket());
    }
    api::RegisterRequest request;
    request.set_version("v1beta1");
    request.set_socket_name(socket_name_);
    request.set_resource_name(std::string(kind_.name()));
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + seconds(15));
    api::Empty reply;
    eventfd_t earlier_hang_ups = 0;
    eventfd_read(wake_.get(), &earlier_hang_ups);
    return FromGrpc(api::Registration::NewStub(Dial(folder_ + "/kubelet.sock"))
                        ->Register(&context, request, &reply));
  }

  void Close() {
    if (!server_) return;
    SetClosing(true);
    server_->Shutdown(std::chrono::system_clock::now() + milliseconds(500));
    server_.reset();
    SetClosing(false);
  }

  void SetClosing(bool closing) {
    const std::lock_guard lock(mutex_);
    closing_ = closing;
    changed_.notify_all();
  }

  const Resource kind_;
  const std::string folder_;
  const std::string socket_name_;
  Admission& admission_;
  const Histogram calls_;
  const Descriptor wake_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};

  std::mutex mutex_;
  std::condition_variable changed_;
  SlotIds slots_;
  int list_version_ = 0;
  int streams_ = 0;
  bool closing_ = false;
  absl::Status connected_;

  std::unique_ptr<grpc::Server> server_;  // The keeper's own.
  std::jthread keeper_;
};

DeviceEndpoint::DeviceEndpoint(Resource kind, const std::string& plugin_folder,
                               Admission& admission, Histogram calls)
    : service_(std::make_unique<Service>(kind, plugin_folder, admission, std::move(calls))) {}
DeviceEndpoint::~DeviceEndpoint() = default;

void DeviceEndpoint::Advertise(SlotIds slots) { service_->Advertise(std::move(slots)); }
absl::Status DeviceEndpoint::Connected() const { return service_->Connected(); }

}  // namespace berth::plugin
