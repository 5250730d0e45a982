#include "deviceplugin/host/block_devices.h"

#include <fmt/core.h>

#include <filesystem>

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

}  // namespace

BlockDevices::BlockDevices(const HostPaths& host)
    : folder_(host.At("/sys/block")), names_(Subfolders(folder_)) {
  // The paths to a multipath NVMe drive, which repeat its WWID.
  std::erase_if(names_,
                [this](const std::string& name) { return Attribute(name, "hidden") == "1"; });
  for (const std::string& name : names_) {
    whole_[name] = whole_[Attribute(name, "dev")] = name;
    whole_["mapper/" + Attribute(name, "dm/name")] = name;
    for (const std::string& child : Subfolders(folder_ + "/" + name)) {
      if (child.starts_with(name)) whole_[child] = whole_[Attribute(name, child + "/dev")] = name;
    }
  }
  whole_.erase("");
}

std::string BlockDevices::Attribute(const std::string& name, const std::string& file) const {
  return ReadAttribute(fmt::format("{}/{}/{}", folder_, name, file));
}

std::set<std::string> BlockDevices::Below(const std::string& name, int depth) const {
  std::set<std::string> disks;
  if (depth >= kMostLayers) return disks;
  for (const std::string& slave : Subfolders(fmt::format("{}/{}/slaves", folder_, name))) {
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

void BlockDevices::AddDrives(const std::string& name, int depth,
                             std::vector<std::string>& drives) const {
  const std::set<std::string> below = Below(name, depth);
  if (below.empty()) drives.push_back(name);
  for (const std::string& member : below) AddDrives(member, depth + 1, drives);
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

// The plugin's container has no /dev of the host, so it cannot follow the link.
std::string BlockDevices::DeviceOfLink(std::string_view path) const {
  constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {{"wwn-", "wwn-"},
                                                                         {"nvme-", "wwid-"},
                                                                         {"md-uuid-", "md-"},
                                                                         {"dm-uuid-", "dm-"},
                                                                         {"virtio-", "serial-"}};
  std::string_view link = path.substr(kLinksById.size());
  link = link.substr(0, link.rfind("-part"));
  for (const auto& [of_link, of_identity] : kPrefixes) {
    if (!link.starts_with(of_link)) continue;
    for (const std::string& name : names_) {
      const std::string identity = Identity(name);
      if (identity.starts_with(of_identity) &&
          BareIdentity(identity, of_identity) == BareIdentity(link, of_link))
        return name;
    }
  }
  return {};
}

DiskKind BlockDevices::KindOf(const std::string& drive) const {
  if (drive.starts_with("nvme")) {
    // A cloud's network volumes speak NVMe too, at a fraction of the speed.
    const std::string model = Attribute(drive, "device/model");
    const bool remote = model == "Amazon Elastic Block Store" || model == "nvme_card-pd" ||
                        model.starts_with("MSFT NVMe Accelerator");
    return remote ? DiskKind::kVirtual : DiskKind::kNvme;
  }
  // Virtual disks claim to rotate whatever is behind them.
  constexpr std::string_view kHypervisors[] = {"Google", "Msft", "NUTANIX",
                                               "QEMU",   "VBOX", "VMware"};
  if (!drive.starts_with("sd") ||
      std::ranges::count(kHypervisors, Attribute(drive, "device/vendor")) != 0) {
    return DiskKind::kVirtual;
  }
  return Attribute(drive, "queue/rotational") == "0" ? DiskKind::kSsd : DiskKind::kHdd;
}

std::optional<int> BlockDevices::NumaNodeOf(const std::string& drive) const {
  // A drive under native NVMe multipath is a virtual device; its controllers sit beside it.
  std::vector<std::string> starts = {folder_ + "/" + drive};
  for (const std::string& name : Subfolders(starts[0] + "/device")) {
    if (name.starts_with("nvme")) starts.push_back(fmt::format("{}/device/{}", starts[0], name));
  }
  for (const std::string& start : starts) {
    std::error_code error;
    for (auto at = std::filesystem::canonical(start, error);
         at.has_relative_path() && at.filename() != "devices"; at = at.parent_path()) {
      // The nearest ancestor that knows; -1 means that the firmware does not say.
      if (const auto node = ReadNumber(at / "numa_node"); node.ok()) return static_cast<int>(*node);
    }
  }
  return std::nullopt;
}

std::optional<BlockDisk> BlockDevices::Under(const Mount& mount) const {
  auto entry = whole_.find(mount.device);
  // Btrfs makes up its device numbers.
  if (entry == whole_.end() && mount.source.starts_with("/dev/")) {
    entry = whole_.find(mount.source.starts_with(kLinksById) ? DeviceOfLink(mount.source)
                                                             : mount.source.substr(5));
  }
  if (entry == whole_.end()) return std::nullopt;

  BlockDisk disk{.name = Resolve(entry->second, 0), .kind = DiskKind::kNvme};
  disk.number = Attribute(disk.name, "dev");
  disk.entry = Attribute(entry->second, "dev");
  disk.identity = Identity(disk.name);
  AddDrives(disk.name, 0, disk.drives);
  for (const std::string& drive : disk.drives) {
    disk.kind = std::max(disk.kind, KindOf(drive));
    if (const std::optional<int> node = NumaNodeOf(drive)) disk.numa_nodes.insert(*node);
  }
  return disk;
}

}  // namespace berth::plugin
