#include "deviceplugin/host/block_devices.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"
#include "deviceplugin/host/file_system.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// Far more than any real stack of partitions, arrays, encryption and volumes.
constexpr int kMostLayers = 12;

constexpr std::string_view kLinksById = "/dev/disk/by-id/";

// What follows the prefix, without the punctuation in which udev and sysfs differ.
std::string BareIdentity(std::string_view text, std::string_view prefix) {
  std::string bare(text.substr(prefix.size()));
  std::erase_if(bare, [](unsigned char c) { return std::isalnum(c) == 0; });
  return bare;
}

// Some captures of a machine lack /sys/block. /sys/class/block also lists each disk's partitions,
// after the disk.
std::string FolderOfDevices(const HostPaths& host) {
  return host.root.empty() || Exists(host.At("/sys/block")) ? "/sys/block" : "/sys/class/block";
}

}  // namespace

bool IsPresent(const HostPaths& host, const BlockDisk& disk) {
  const std::string folder = FolderOfDevices(host) + "/";
  return std::ranges::any_of(
      disk.names, [&](const std::string& name) { return Exists(host.At(folder + name)); });
}

BlockDevices::BlockDevices(HostPaths host)
    : host_(std::move(host)), folder_(FolderOfDevices(host_)) {
  for (const std::string& name : Subfolders(host_.At(folder_))) {
    // The hidden ones are the paths to a multipath NVMe drive, which repeat its WWID.
    if (whole_.contains(name) || Attribute(name, "hidden") == "1") continue;
    names_.push_back(name);
    whole_[name] = named_[name] = named_[Attribute(name, "dev")] = name;
    named_["mapper/" + Attribute(name, "dm/name")] = name;
    for (const std::string& child : Subfolders(host_.At(folder_ + "/" + name))) {
      if (!child.starts_with(name)) continue;
      named_[child] = named_[Attribute(name, child + "/dev")] = child;
      whole_[child] = name;
    }
  }
  named_.erase("");
  for (const std::string& uuid : Subfolders(host_.At("/sys/fs/btrfs"))) {
    for (const std::string& name : Subfolders(host_.At("/sys/fs/btrfs/" + uuid + "/devices"))) {
      if (whole_.contains(name)) btrfs_[uuid].push_back(name);
    }
  }
}

std::string BlockDevices::Attribute(const std::string& name, const std::string& file) const {
  return ReadAttribute(host_.At(fmt::format("{}/{}/{}", folder_, name, file)));
}

std::set<std::string> BlockDevices::Below(const std::string& name, int depth) const {
  std::set<std::string> disks;
  if (depth >= kMostLayers) return disks;
  for (const std::string& slave :
       Subfolders(host_.At(fmt::format("{}/{}/slaves", folder_, name)))) {
    if (const auto whole = whole_.find(slave); whole != whole_.end()) {
      disks.insert(Resolve(whole->second, depth + 1));
    }
  }
  return disks;
}

std::string BlockDevices::Resolve(const std::string& name, int depth) const {
  const std::set<std::string> below = Below(name, depth);
  // A mirror that has lost a drive, or a multipath disk a path, is still the same disk.
  const bool redundant = name.starts_with("md") || Attribute(name, "dm/uuid").starts_with("mpath-");
  return below.size() == 1 && !redundant ? *below.begin() : name;
}

void BlockDevices::AddDrives(const std::string& name, int depth, BlockDisk& disk) const {
  const std::set<std::string> below = Below(name, depth);
  for (const std::string& member : below) AddDrives(member, depth + 1, disk);
  if (!below.empty()) return;
  const std::string folder = host_.Resolve(folder_ + "/" + name);
  disk.drives.insert(PhysicalDrive(host_, folder));
  disk.kind = std::max(disk.kind, KindOfDrive(host_, folder));
  if (const std::optional<int> node = NumaNodeOf(name)) disk.numa_nodes.insert(*node);
}

void BlockDevices::AddDevice(const std::string& whole, BlockDisk& disk) const {
  const std::string name = Resolve(whole, 0);
  disk.names.insert(name);
  disk.numbers.insert(Attribute(name, "dev"));
  disk.entries.insert(Attribute(whole, "dev"));
  AddDrives(name, 0, disk);
}

std::string BlockDevices::Identity(const std::string& name) const {
  constexpr std::pair<const char*, const char*> kSources[] = {
      {"wwid", "wwid-"},  {"device/wwid", "wwid-"}, {"dm/uuid", "dm-"},
      {"md/uuid", "md-"}, {"serial", "serial-"},    {"device/serial", "serial-"}};
  for (const auto& source : kSources) {
    const std::string value = Attribute(name, source.first);
    // Cloned virtual disks and cheap enclosures share one.
    if (value.empty() || std::any_of(names_.begin(), names_.end(), [&](const std::string& other) {
          return other != name && Attribute(other, source.first) == value;
        })) {
      continue;
    }
    return value.starts_with("naa.") ? "wwn-0x" + value.substr(4) : source.second + value;
  }
  return {};
}

std::vector<std::string> BlockDevices::IdentitiesBeside(
    const std::optional<BlockDisk>& disk) const {
  std::vector<std::string> identities;
  for (const std::string& name : names_) {
    if (!disk || !disk->names.contains(name)) identities.push_back(Identity(name));
  }
  return identities;
}

// The kernel makes an NVMe drive's WWID from whichever of the drive's ids it trusts at the time.
// The serial number it only passes on.
std::string BlockDevices::SerialMark(const std::string& name) const {
  const std::string serial = Attribute(name, "device/serial");
  if (serial.empty() || !IsOnItsControllersDrive(host_, host_.Resolve(folder_ + "/" + name)))
    return {};
  const auto mark = [&](const std::string& device) {
    return fmt::format("serial {} {} {}", Attribute(device, "device/model"), serial,
                       Attribute(device, "nsid"));
  };
  const auto is_same = [&](const std::string& other) {
    return Attribute(other, "device/serial") == serial && mark(other) == mark(name);
  };
  return std::ranges::count_if(names_, is_same) > 1 ? "" : mark(name);
}

// The plugin's container has no /dev of the host, so it cannot follow the link.
std::string BlockDevices::DeviceOfLink(std::string_view path) const {
  constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {{"wwn-", "wwn-"},
                                                                         {"nvme-", "wwid-"},
                                                                         {"md-uuid-", "md-"},
                                                                         {"dm-uuid-", "dm-"},
                                                                         {"virtio-", "serial-"}};
  std::string_view link = path.substr(kLinksById.size());
  constexpr std::string_view kPart = "-part";
  const std::size_t part = link.rfind(kPart);
  const std::string_view number =
      part != std::string_view::npos ? link.substr(part + kPart.size()) : "";
  link = link.substr(0, part);
  for (const auto& [of_link, of_identity] : kPrefixes) {
    if (!link.starts_with(of_link)) continue;
    for (const std::string& name : names_) {
      const std::string identity = Identity(name);
      if (!identity.starts_with(of_identity) ||
          BareIdentity(identity, of_identity) != BareIdentity(link, of_link))
        continue;
      // As in nvme0n1p2 and sda2.
      const std::string partition =
          fmt::format("{}{}{}", name, std::isdigit(name.back()) != 0 ? "p" : "", number);
      return whole_.contains(partition) ? partition : name;
    }
  }
  return {};
}

std::string BlockDevices::DeviceAt(const std::string& path) const {
  constexpr std::string_view kDevices = "/dev/";
  if (!path.starts_with(kDevices)) return {};
  for (const std::string& each : {path, host_.Resolve(path)}) {
    if (!each.starts_with(kDevices)) continue;
    const auto known = named_.find(each.substr(kDevices.size()));
    if (known != named_.end()) return known->second;
  }
  constexpr std::string_view kLinksByUuid = "/dev/disk/by-uuid/";
  if (path.starts_with(kLinksByUuid)) return DeviceOfBtrfs(path.substr(kLinksByUuid.size()));
  return path.starts_with(kLinksById) ? DeviceOfLink(path) : "";
}

std::string BlockDevices::DeviceOfBtrfs(const std::string& uuid) const {
  const auto btrfs = btrfs_.find(uuid);
  return btrfs != btrfs_.end() ? btrfs->second[0] : "";
}

// A kernel that mounts the root without an initramfs calls its device /dev/root.
std::string BlockDevices::RootDevice() const {
  const std::string command_line = ReadAttribute(host_.At("/proc/cmdline"));
  std::string root;
  for (const std::string_view word : Split(command_line)) {
    if (word.starts_with("root=")) root = word.substr(word.find('=') + 1);
  }
  if (const auto known = named_.find(root); known != named_.end()) return known->second;
  constexpr std::pair<std::string_view, const char*> kTags[] = {{"UUID=", "uuid"},
                                                                {"LABEL=", "label"},
                                                                {"PARTUUID=", "partuuid"},
                                                                {"PARTLABEL=", "partlabel"}};
  for (const auto& [tag, links] : kTags) {
    if (root.starts_with(tag))
      return DeviceAt(fmt::format("/dev/disk/by-{}/{}", links, root.substr(tag.size())));
  }
  return DeviceAt(root);
}

std::string BlockDevices::DeviceOf(const Mount& mount) const {
  if (const auto known = named_.find(mount.device); known != named_.end()) return known->second;
  // Btrfs makes up its device numbers, and /proc/mounts has none.
  if (std::string named = DeviceAt(mount.source); !named.empty()) return named;
  if (mount.type == "btrfs" && host_.root.empty()) return DeviceOfBtrfs(BtrfsUuid(mount.point));
  return mount.source == "/dev/root" ? RootDevice() : "";
}

std::optional<int> BlockDevices::NumaNodeOf(const std::string& drive) const {
  // A drive under native NVMe multipath is a virtual device; its controllers sit beside it.
  std::vector<std::string> starts = {folder_ + "/" + drive};
  for (const std::string& name : Subfolders(host_.At(starts[0] + "/device"))) {
    if (name.starts_with("nvme")) starts.push_back(fmt::format("{}/device/{}", starts[0], name));
  }
  for (const std::string& start : starts) {
    for (std::filesystem::path at = host_.Resolve(start);
         at.has_relative_path() && at.filename() != "devices"; at = at.parent_path()) {
      // The nearest ancestor that knows; -1 means that the firmware does not say.
      if (const auto node = ReadNumber(host_.At(at / "numa_node")); node.ok())
        return static_cast<int>(*node);
    }
  }
  return std::nullopt;
}

std::optional<BlockDisk> BlockDevices::Under(const Mount& mount) const {
  const std::string device = DeviceOf(mount);
  if (device.empty()) return std::nullopt;
  if (const auto known = described_.find(device); known != described_.end()) return known->second;

  const std::string name = Resolve(whole_.at(device), 0);
  BlockDisk disk{
      .key = name, .identity = Identity(name), .mark = SerialMark(name), .kind = DiskKind::kNvme};
  AddDevice(whole_.at(device), disk);
  // The mount table names just one of a btrfs's devices, and not always the same one.
  for (const auto& [uuid, members] : btrfs_) {
    if (std::ranges::count(members, device) == 0) continue;
    for (const std::string& member : members) AddDevice(whole_.at(member), disk);
    if (disk.names.size() > 1) disk.key = disk.mark = "btrfs " + uuid;
  }
  return described_[device] = disk;
}

}  // namespace berth::plugin
