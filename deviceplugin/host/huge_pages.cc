#include "deviceplugin/host/huge_pages.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/quantity.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

HugePages ReadPool(const std::string& folder) {
  constexpr std::string_view kPrefix = "hugepages-";
  HugePages pages;
  for (const std::string& name : Subfolders(folder)) {
    if (!name.starts_with(kPrefix) || !name.ends_with("kB")) continue;
    const auto kib = ParseInteger(name.substr(kPrefix.size(), name.size() - kPrefix.size() - 2));
    const Amount count = ReadNumber(fmt::format("{}/{}/nr_hugepages", folder, name)).value_or(0);
    if (kib.value_or(0) <= 0 || count == 0) continue;
    const Amount size = SaturatingMultiply(*kib, 1024);
    const Amount free = ReadNumber(fmt::format("{}/{}/free_hugepages", folder, name)).value_or(0);
    const Resource resource =
        Resource::Named(fmt::format("{}{}", kPrefix, FormatQuantity(size, kMemory)));
    pages.total.Set(resource, SaturatingMultiply(count, size));
    pages.used.Set(resource, SaturatingMultiply(Excess(count, free), size));
  }
  return pages;
}

}  // namespace

Amount HugePages::Sum() const {
  Amount sum = 0;
  for (const Amounts::Entry& entry : total) sum = SaturatingAdd(sum, entry.amount);
  return sum;
}

MachineHugePages ReadHugePages(const HostPaths& host, const Topology& topology) {
  MachineHugePages pages{.whole = ReadPool(host.At("/sys/kernel/mm/hugepages"))};
  for (const Topology::Numa& numa : topology.numa) {
    // A kernel without NUMA has no folder for its one node.
    pages.by_numa_node[numa.id] = topology.numa.size() == 1 || pages.whole.total.empty()
                                      ? pages.whole
                                      : ReadPool(NumaFolder(host, numa.id) + "/hugepages");
  }
  return pages;
}

}  // namespace berth::plugin
