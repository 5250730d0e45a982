#include "deviceplugin/kubelet/registrar.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <future>
#include <random>
#include <utility>

#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/kubelet/channel.h"
#include "proto/device_plugin.grpc.pb.h"
#include "support/log.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

constexpr const char* kListeningFolder = "/.berth";
// How long after a registration the kubelet may take to ask for the device list.
constexpr seconds kStreamTimeout(10);
// How long after its start the kubelet may still be about to admit its pods again.
constexpr seconds kKubeletStartup(10);
constexpr milliseconds kIdleCheck(10'000);
constexpr milliseconds kLongestRetry(1000);

const char* SocketStem(Scope kind) { return kind == Scope::kNuma ? "berth-numa" : "berth-disk"; }

// std::filesystem::equivalent() does not work on sockets.
bool IsSameFile(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

absl::Status CheckListening(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const bool connected =
      connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return connected ? absl::OkStatus() : SystemError("connect to " + path);
}

}  // namespace

Registrar::Registrar(std::string folder, DeviceHandler& handler, const Histogram& calls,
                     CpuWeight cpu_weight, std::function<void()> registered)
    : folder_(std::move(folder)),
      registered_(std::move(registered)),
      wake_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      cpu_weight_(std::move(cpu_weight)) {
  for (const Scope kind : kPoolKinds) {
    servers_[kind] = std::make_unique<DeviceServer>(kind, handler, calls,
                                                    [this] { eventfd_write(wake_.get(), 1); });
  }
}

Registrar::~Registrar() {
  if (!thread_.joinable()) return;
  thread_ = {};
  for (const Scope kind : kPoolKinds) {
    unlink(linked_[kind].c_str());
    servers_[kind].reset();
  }
  rmdir((folder_ + kListeningFolder).c_str());
}

void Registrar::Advertise(const ByPoolKind<SharedSlots>& slots) {
  for (const Scope kind : kPoolKinds) {
    if (slots[kind]) servers_[kind]->SetDevices(slots[kind]);
  }
  const std::lock_guard lock(mutex_);
  bool added = false;
  for (const Scope kind : kPoolKinds) {
    if (slots[kind]) added |= !std::exchange(advertised_[kind], true);
  }
  if (!added) return;
  eventfd_write(wake_.get(), 1);
  if (!thread_.joinable()) thread_ = std::jthread([this](const auto& stop) { Run(stop); });
}

bool Registrar::advertised(Scope kind) const {
  const std::lock_guard lock(mutex_);
  return advertised_[kind];
}

absl::Status Registrar::Connected() const {
  for (const Scope kind : kPoolKinds) {
    const DeviceServer::Stream stream = servers_[kind]->stream();
    if (!advertised(kind) || stream == DeviceServer::Stream::kOpen) continue;
    return absl::UnavailableError(fmt::format("{}: {}", SlotResource(kind).name(),
                                              stream == DeviceServer::Stream::kClosed
                                                  ? "the kubelet has hung up"
                                                  : "not registered with the kubelet yet"));
  }
  return absl::OkStatus();
}

void Registrar::Run(const std::stop_token& stop) {
  ShortenTimeSlice();
  const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  inotify_add_watch(watch.get(), folder_.c_str(), IN_CREATE | IN_DELETE);
  const std::stop_callback on_stop(stop, [this] { eventfd_write(wake_.get(), 1); });
  milliseconds retry(1);
  while (!stop.stop_requested()) {
    const bool connected = Step().ok();
    // The kubelet's socket appears a moment before it listens, so the first retries are quick.
    retry = std::min(retry * 2, kLongestRetry);
    pollfd events[] = {{watch.get(), POLLIN}, {wake_.get(), POLLIN}};
    poll(events, 2, static_cast<int>((connected ? kIdleCheck : retry).count()));
    char buffer[4096];
    while (read(watch.get(), buffer, sizeof buffer) > 0) retry = milliseconds(1);
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
  }
  cpu_weight_.RestoreParent();
}

Registrar::KubeletStart Registrar::CurrentKubelet() const {
  std::error_code absent;  // The result is then the least time.
  return std::filesystem::last_write_time(folder_ + "/kubelet.sock", absent);
}

absl::Status Registrar::Step() {
  const KubeletStart kubelet = CurrentKubelet();
  if (!kubelet_seen_ || kubelet_seen_->kubelet != kubelet) {
    kubelet_seen_ = {kubelet, steady_clock::now()};
  }
  const bool starting = steady_clock::now() < kubelet_seen_->at + kKubeletStartup;

  // A busy kubelet takes tens of milliseconds over each registration, so both go at once.
  absl::Status status;
  ByPoolKind<std::future<absl::Status>> attempts;
  for (const Scope kind : kPoolKinds) {
    if (!advertised(kind)) continue;
    const bool due = IsDue(kind, kubelet);
    if (starting && (due || servers_[kind]->stream() != DeviceServer::Stream::kOpen)) {
      cpu_weight_.HoldParentUp();
    }
    // A kubelet that starts deletes every socket in the folder, and then listens. So only a link
    // that is checked after it listens is sure to be there when it calls back. If the link were
    // not, the kubelet would wait a second before it tried again, and fail pods meanwhile.
    absl::Status ready = due ? CheckListening(folder_ + "/kubelet.sock") : absl::OkStatus();
    if (ready.ok() && due) RenameIfUsed(kind);
    ready.Update(LinkSocket(kind));
    status.Update(ready);
    if (ready.ok() && due)
      attempts[kind] = std::async(std::launch::async, [this, kind] { return Register(kind); });
  }
  for (const Scope kind : kPoolKinds) {
    if (!attempts[kind].valid()) continue;
    const absl::Status registered = attempts[kind].get();
    status.Update(
        Within(fmt::format("cannot register {} yet", SlotResource(kind).name()), registered));
    // A new kubelet may have answered. Registering with it twice would, for a moment, make it think
    // that the devices are gone.
    registrations_[kind].reset();
    if (registered.ok()) registrations_[kind] = {CurrentKubelet(), steady_clock::now()};
  }
  // A kubelet that is only restarting is not worth a warning.
  if (!starting || status.ok()) log_.Report(status);

  status.Update(Connected());
  if (status.ok() || !starting) cpu_weight_.RestoreParent();
  if (status.ok()) registered_();
  cpu_weight_.RaiseOwn();
  return status;
}

// The kubelet never connects a second time, so a stream that has ended needs a new registration.
bool Registrar::IsDue(Scope kind, KubeletStart kubelet) const {
  const std::optional<Registration>& last = registrations_[kind];
  if (!last || last->kubelet != kubelet) return true;
  const DeviceServer::Stream stream = servers_[kind]->stream();
  if (stream == DeviceServer::Stream::kOpen) return false;
  // The pause is for a kubelet that hangs up on every registration.
  const auto pause = stream == DeviceServer::Stream::kClosed ? milliseconds(20) : kStreamTimeout;
  return steady_clock::now() >= last->at + pause;
}

// A new link wakes the thread. So while the kubelet refuses, the name changes only once a second.
void Registrar::RenameIfUsed(Scope kind) {
  const SocketName& name = names_[kind];
  if (name.used && (registrations_[kind] || steady_clock::now() >= name.chosen + kLongestRetry))
    names_[kind] = {};
}

// This is done only once. An earlier plugin process may not have ended yet, and two that kept
// removing each other's links would never rest.
void Registrar::UnlinkLeftovers(Scope kind) const {
  for (const std::string& name : Subfolders(folder_)) {
    if (name.starts_with(SocketStem(kind)) && name.ends_with(".sock"))
      unlink(fmt::format("{}/{}", folder_, name).c_str());
  }
}

absl::Status Registrar::LinkSocket(Scope kind) {
  const std::string listening =
      fmt::format("{}{}/{}.sock", folder_, kListeningFolder, SocketStem(kind));
  if (names_[kind].text.empty()) {
    names_[kind] = {fmt::format("{}-{:08x}.sock", SocketStem(kind), std::random_device()()),
                    steady_clock::now()};
  }
  const std::string visible = fmt::format("{}/{}", folder_, names_[kind].text);
  if (servers_[kind]->listening() && IsSameFile(listening, visible)) return absl::OkStatus();
  // Someone may have emptied the whole folder, as `kubeadm reset` does.
  if (!servers_[kind]->listening() || access(listening.c_str(), F_OK) != 0) {
    mkdir((folder_ + kListeningFolder).c_str(), 0700);
    BERTH_RETURN_IF_ERROR(servers_[kind]->Listen(listening));
  }
  if (linked_[kind].empty()) UnlinkLeftovers(kind);
  unlink(std::exchange(linked_[kind], visible).c_str());
  return link(listening.c_str(), visible.c_str()) == 0 ? absl::OkStatus()
                                                       : SystemError("link " + visible);
}

absl::Status Registrar::Register(Scope kind) {
  const std::string socket = folder_ + "/kubelet.sock";
  v1beta1::RegisterRequest request;
  request.set_version("v1beta1");
  request.set_socket_name(names_[kind].text);
  names_[kind].used = true;
  request.set_resource_name(std::string(SlotResource(kind).name()));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + seconds(15));
  v1beta1::Empty reply;
  servers_[kind]->AwaitStream();
  BERTH_RETURN_IF_ERROR(
      FromGrpc(v1beta1::Registration::NewStub(Dial(socket))->Register(&context, request, &reply)));
  LogInfo("registered {} with the kubelet", SlotResource(kind).name());
  return absl::OkStatus();
}

}  // namespace berth::plugin
