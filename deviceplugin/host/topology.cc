#include "deviceplugin/host/topology.h"

#include <fmt/core.h>
#include <hwloc.h>

#include <cstdlib>
#include <memory>

#include "core/units/quantity.h"
#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

absl::StatusOr<Hwloc> Discover(const HostPaths& host) {
  // hwloc would answer with a made-up machine.
  if (const std::string cpus = host.At("/sys/devices/system/cpu"); !Exists(cpus)) {
    return absl::NotFoundError(cpus + " does not exist; a host root must hold sys and proc");
  }
  if (!host.root.empty()) setenv("HWLOC_FSROOT", host.root.c_str(), 1);
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) return SystemError("start hwloc");
  Hwloc topology(raw, hwloc_topology_destroy);
  // The x86 component would visit every CPU, and adds nothing that Linux does not say.
  hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  const int loaded = hwloc_topology_load(raw);
  if (!host.root.empty()) unsetenv("HWLOC_FSROOT");
  if (loaded != 0) return SystemError("read the machine's topology");
  return topology;
}

IdSet ToIds(hwloc_const_bitmap_t bitmap) {
  IdSet ids;
  for (int id = hwloc_bitmap_first(bitmap); id >= 0; id = hwloc_bitmap_next(bitmap, id)) {
    ids.insert(id);
  }
  return ids;
}

absl::StatusOr<Amount> MemoryTotal(const std::string& meminfo) {
  return ParseFile(meminfo, [](std::string_view text) { return ParseCounter(text, "MemTotal"); });
}

void ReadDistances(hwloc_topology_t topology, std::vector<Topology::Numa>& nodes) {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  if (hwloc_distances_get_by_name(topology, "NUMALatency", &count, &matrix, 0) != 0 || count == 0) {
    if (nodes.size() == 1) nodes[0].distances = {10};
    return;
  }
  for (Topology::Numa& from : nodes) {
    for (const Topology::Numa& to : nodes) {
      hwloc_uint64_t there = 0;
      hwloc_uint64_t back = 0;
      hwloc_distances_obj_pair_values(matrix, hwloc_get_numanode_obj_by_os_index(topology, from.id),
                                      hwloc_get_numanode_obj_by_os_index(topology, to.id), &there,
                                      &back);
      from.distances.push_back(static_cast<int>(there));
    }
  }
  hwloc_distances_release(topology, matrix);
}

std::vector<Topology::Numa> Detected(const HostPaths& host, hwloc_topology_t topology) {
  const bool kernel_has_numa = Exists(host.At("/sys/devices/system/node"));
  std::map<int, hwloc_obj_t> objects;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, object)) != nullptr;) {
    objects[static_cast<int>(object->os_index)] = object;
  }
  std::vector<Topology::Numa> nodes;
  IdSet taken;
  for (const auto& [id, object] : objects) {
    if (kernel_has_numa && !Exists(NumaFolder(host, id))) continue;
    // hwloc lends a neighbour's CPUs to a node that is only memory; the kernel's list does not.
    const auto own = ParseFile(NumaFolder(host, id) + "/cpulist", ParseIdList);
    Topology::Numa numa{.id = id,
                        .memory = static_cast<Amount>(object->attr->numanode.local_memory)};
    for (const int cpu : ToIds(object->cpuset)) {
      if ((!own.ok() || own->contains(cpu)) && taken.insert(cpu).second) numa.cpus.insert(cpu);
    }
    if (!numa.cpus.empty()) nodes.push_back(std::move(numa));
  }
  ReadDistances(topology, nodes);
  return nodes;
}

// hwloc merges such nodes into one, and keeps the memory of one alone.
bool FirmwareRepeatsCpus(const HostPaths& host) {
  const std::string folder = host.At("/sys/devices/system/node") + "/";
  IdSet seen;
  for (const std::string& name : Subfolders(folder)) {
    for (const int cpu : ParseFile(folder + name + "/cpulist", ParseIdList).value_or(IdSet())) {
      if (!seen.insert(cpu).second) return true;
    }
  }
  return false;
}

void UseStated(const std::vector<StatedNumaNode>& stated, Topology& topology) {
  std::vector<Topology::Numa> nodes;
  Amount memory = 0;
  for (const StatedNumaNode& source : stated) {
    memory = SaturatingAdd(memory, source.memory);
    Topology::Numa& numa =
        nodes.emplace_back(Topology::Numa{source.id, {}, source.memory, source.distances});
    std::set_intersection(source.cpus.begin(), source.cpus.end(), topology.cpus.begin(),
                          topology.cpus.end(), std::inserter(numa.cpus, numa.cpus.end()));
    if (numa.cpus.empty()) {
      topology.conditions.push_back(
          {"Topology", "StatedCpusMissing",
           fmt::format("the profile's NUMA node {} has none of this machine's CPUs ({}); using the "
                       "firmware's NUMA nodes",
                       source.id, FormatIdList(topology.cpus))});
      return;
    }
  }
  // The kernel keeps a little of what is installed, which is what people state.
  if (memory > topology.memory + topology.memory / 10) {
    topology.conditions.push_back(
        {"Topology", "StatedMemoryMissing",
         fmt::format("the profile's NUMA nodes have {} of memory, and this machine has {}",
                     FormatAmount(memory, Unit::kBytes),
                     FormatAmount(topology.memory, Unit::kBytes))});
  }
  topology.numa = std::move(nodes);
}

// The kernel refuses to bind memory to a node that has none, or that it does not know.
void ChooseMemoryNodes(const HostPaths& host, std::vector<Topology::Numa>& nodes) {
  std::vector<bool> has_memory;
  has_memory.reserve(nodes.size());
  for (const Topology::Numa& numa : nodes) {
    has_memory.push_back(MemoryTotal(NumaFolder(host, numa.id) + "/meminfo").value_or(0) > 0);
  }
  for (std::size_t from = 0; from < nodes.size(); ++from) {
    Topology::Numa& numa = nodes[from];
    int nearest = INT32_MAX;
    for (std::size_t to = 0; to < nodes.size(); ++to) {
      const int distance = to == from ? 0 : numa.distances.empty() ? 1 : numa.distances[to];
      if (!has_memory[to] || distance > nearest) continue;
      if (distance < nearest) numa.memory_nodes.clear();
      nearest = distance;
      numa.memory_nodes.insert(nodes[to].id);
    }
  }
}

// The last-level cache above a CPU, or its package on a machine that describes no cache.
hwloc_obj_t LastLevelCache(hwloc_topology_t topology, hwloc_obj_t cpu) {
  hwloc_obj_t cache = nullptr;
  for (hwloc_obj_t above = cpu->parent; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) != 0) cache = above;
  }
  return cache != nullptr ? cache
                          : hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
}

void FindCores(hwloc_topology_t topology, Topology::Numa& numa) {
  std::size_t most_threads = 0;
  for (const int id : numa.cpus) {
    hwloc_obj_t cpu = hwloc_get_pu_obj_by_os_index(topology, id);
    if (cpu == nullptr) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
    IdSet threads = core != nullptr ? ToIds(core->cpuset) : IdSet{id};
    if (*threads.begin() != id || !Without(threads, numa.cpus).empty()) continue;
    hwloc_obj_t cache = LastLevelCache(topology, cpu);
    most_threads = std::max(most_threads, threads.size());
    numa.cores.push_back(
        {std::move(threads), cache != nullptr ? hwloc_bitmap_first(cache->cpuset) : 0});
  }
  std::erase_if(numa.cores, [&](const Core& core) { return core.cpus.size() < most_threads; });
}

}  // namespace

const Topology::Numa* Topology::Find(int id) const {
  for (const Numa& node : numa) {
    if (node.id == id) return &node;
  }
  return nullptr;
}

std::string NumaFolder(const HostPaths& host, int id) {
  return host.At(fmt::format("/sys/devices/system/node/node{}", id));
}

absl::StatusOr<Topology> ReadTopology(const HostPaths& host,
                                      const std::vector<StatedNumaNode>& stated) {
  BERTH_ASSIGN_OR_RETURN(const Hwloc hwloc, Discover(host));
  Topology topology{.numa = Detected(host, hwloc.get()),
                    .cpus = ToIds(hwloc_topology_get_topology_cpuset(hwloc.get()))};
  const absl::StatusOr<Amount> total = MemoryTotal(host.At("/proc/meminfo"));
  topology.memory =
      total.value_or(static_cast<Amount>(hwloc_get_root_obj(hwloc.get())->total_memory));
  if (!total.ok())
    topology.conditions.push_back({"Topology", "Unreadable", Message(total.status())});

  if (!stated.empty()) {
    UseStated(stated, topology);
  } else if (FirmwareRepeatsCpus(host)) {
    topology.conditions.push_back({"Topology", "FirmwareRepeatsCpus",
                                   "the firmware gives the same CPUs to several NUMA nodes; state "
                                   "the real ones in the profile's numaNodes"});
  }
  ChooseMemoryNodes(host, topology.numa);
  for (Topology::Numa& numa : topology.numa) FindCores(hwloc.get(), numa);
  return topology;
}

}  // namespace berth::plugin
