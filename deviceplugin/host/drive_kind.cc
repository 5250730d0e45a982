#include "deviceplugin/host/drive_kind.h"

#include <algorithm>
#include <filesystem>
#include <initializer_list>

#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

using Words = std::initializer_list<std::string_view>;

bool HasAny(std::string_view text, Words words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

bool IsAny(std::string_view text, Words words) { return std::ranges::count(words, text) != 0; }

std::string NameOfDrive(const std::string& folder) { return folder.substr(folder.rfind('/') + 1); }

bool IsVirtualModel(const std::string& model) {
  return HasAny(model, {"Virtual", "VIRTUAL", "QEMU", "VBOX", "Elastic Block", "BlockVolume",
                        "nvme_card-pd", "MSFT NVMe Accelerator"});
}

bool IsVirtualNvme(const HostPaths& host, const std::string& folder) {
  // Under native multipath, `device` is a subsystem, with a link to each of its controllers.
  std::vector<std::string> controllers = {folder + "/device"};
  for (const std::string& name : Subfolders(host.At(controllers[0]))) {
    if (name.starts_with("nvme")) controllers.push_back(folder + "/device/" += name);
  }
  return std::ranges::any_of(controllers, [&](const std::string& controller) {
    const auto read = [&](const char* file) { return ReadAttribute(host.At(controller + file)); };
    // The PCI vendors are VMware, Red Hat (QEMU), VirtualBox and Parallels.
    return !IsAny(read("/transport"), {"", "pcie", "apple-nvme"}) ||
           IsVirtualModel(read("/model")) ||
           IsAny(read("/device/vendor"), {"0x15ad", "0x1b36", "0x80ee", "0x1ab8"});
  });
}

bool IsVirtualScsi(const HostPaths& host, const std::string& folder) {
  // The transport is in the path: iSCSI, Fibre Channel, virtio, Hyper-V, Xen or PowerVM.
  if (HasAny(folder, {"/session", "/rport-", "/virtio", "/VMBUS", "/vscsi-", "/vio/"})) return true;
  for (std::filesystem::path at = folder; at.has_relative_path(); at = at.parent_path()) {
    const std::string driver =
        ReadAttribute(host.At(at / "scsi_host" / at.filename() / "proc_name"));
    if (HasAny(driver, {"iscsi", "iser", "srp", "pvscsi", "storvsc", "tcm_loop"})) return true;
  }
  // A hypervisor can also imitate a SATA or SAS controller.
  return IsVirtualModel(ReadAttribute(host.At(folder + "/device/model"))) ||
         IsAny(ReadAttribute(host.At(folder + "/device/vendor")),
               {"Google", "Msft", "NUTANIX", "QEMU", "VBOX", "VMware"});
}

}  // namespace

DiskKind KindOfDrive(const HostPaths& host, const std::string& folder) {
  const std::string name = NameOfDrive(folder);
  if (name.starts_with("nvme"))
    return IsVirtualNvme(host, folder) ? DiskKind::kVirtual : DiskKind::kNvme;
  if (!name.starts_with("sd") || IsVirtualScsi(host, folder)) return DiskKind::kVirtual;
  return ReadAttribute(host.At(folder + "/queue/rotational")) == "0" ? DiskKind::kSsd
                                                                     : DiskKind::kHdd;
}

bool IsOnItsControllersDrive(const HostPaths& host, const std::string& folder) {
  // Google Cloud's local SSDs are each a namespace of one controller, "nvme_card".
  return KindOfDrive(host, folder) == DiskKind::kNvme &&
         !ReadAttribute(host.At(folder + "/device/model")).starts_with("nvme_card");
}

std::string PhysicalDrive(const HostPaths& host, const std::string& folder) {
  const std::string name = NameOfDrive(folder);
  return IsOnItsControllersDrive(host, folder) ? name.substr(0, name.find('n', 1)) : name;
}

}  // namespace berth::plugin
