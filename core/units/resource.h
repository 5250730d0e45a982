// The names of resources, their types, and lists of amounts of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units/amount.h"

namespace berth {

// The name of a resource, such as "cpu" or "berth.dev/disk". Each distinct name is stored once for
// the life of the process, so a Resource is one pointer, and is cheap to copy and to compare. All
// members are thread-safe. A default Resource has an empty name, and stands for "no resource".
class Resource {
 public:
  constexpr Resource() = default;
  // Returns the Resource for a name that comes from the configuration, a Node or a report.
  static Resource Named(std::string_view name);
  // The same for a name that comes from a pod, which anyone who may create pods can invent. Once
  // pods have introduced kMaxNamesFromPods names, this returns nothing for a name that is not known
  // yet. No node has offered such a resource, so Berth has nothing to account for it.
  static std::optional<Resource> NamedByPod(std::string_view name);
  static constexpr std::size_t kMaxNamesFromPods = 4096;

  // Only for the constants below. `name` must point into kWellKnownNames.
  explicit constexpr Resource(const std::string_view* name) : name_(name) {}

  std::string_view name() const { return name_ != nullptr ? *name_ : std::string_view(); }
  bool operator==(const Resource&) const = default;
  // Orders by name, so that lists and messages come out in the same order in every process.
  bool operator<(const Resource& other) const { return name() < other.name(); }

  bool IsHugePages() const { return name().starts_with("hugepages-"); }
  // Whether this is CPU, memory or huge pages: the resources of Kubernetes itself that Berth also
  // accounts for on each NUMA node.
  bool IsNative() const;
  // Whether this is one of the five berth.dev resources for NUMA nodes and disks.
  bool IsBuiltIn() const;
  // Whether this is disk bandwidth or IOPS. These two are enforced as disk limits, and are charged
  // to the disks behind a pod's volumes if the pod names any.
  bool IsDiskRate() const;
  bool IsSpare() const;
  bool IsInMillicores() const;

 private:
  const std::string_view* name_ = nullptr;
};

inline constexpr std::string_view kWellKnownNames[] = {"cpu",
                                                       "memory",
                                                       "pods",
                                                       "berth.dev/numa",
                                                       "berth.dev/disk",
                                                       "berth.dev/disk-bandwidth",
                                                       "berth.dev/disk-iops",
                                                       "berth.dev/disk-space",
                                                       "berth.dev/exclusive-cores",
                                                       "berth.dev/spare-cpu",
                                                       "berth.dev/spare-memory"};
inline constexpr Resource kCpu{&kWellKnownNames[0]};
inline constexpr Resource kMemory{&kWellKnownNames[1]};
inline constexpr Resource kPods{&kWellKnownNames[2]};
inline constexpr Resource kNuma{&kWellKnownNames[3]};
inline constexpr Resource kDisk{&kWellKnownNames[4]};
inline constexpr Resource kDiskBandwidth{&kWellKnownNames[5]};
inline constexpr Resource kDiskIops{&kWellKnownNames[6]};
inline constexpr Resource kDiskSpace{&kWellKnownNames[7]};
// The physical cores of a NUMA node that pods can have to themselves. No pod requests these by
// name, and they are no capacity of the Node.
inline constexpr Resource kExclusiveCores{&kWellKnownNames[8]};

// CPU, in millicores, and memory that ordinary pods leave unused. It is lent to spare pods.
inline constexpr Resource kSpareCpu{&kWellKnownNames[9]};
inline constexpr Resource kSpareMemory{&kWellKnownNames[10]};

// The resource as which kCpu or kMemory is lent.
constexpr Resource SpareOf(Resource resource) {
  return resource == kCpu ? kSpareCpu : kSpareMemory;
}

inline bool Resource::IsSpare() const { return *this == kSpareCpu || *this == kSpareMemory; }
inline bool Resource::IsInMillicores() const { return *this == kCpu || *this == kSpareCpu; }
inline bool Resource::IsNative() const {
  return *this == kCpu || *this == kMemory || IsHugePages();
}
inline bool Resource::IsDiskRate() const { return *this == kDiskBandwidth || *this == kDiskIops; }
inline bool Resource::IsBuiltIn() const {
  return *this == kNuma || *this == kDisk || *this == kDiskSpace || IsDiskRate();
}

// An amount for each of several resources, kept in the order of their names. A resource that is not
// listed has the amount 0; use Find() to tell that from a listed 0.
class Amounts {
 public:
  struct Entry {
    Resource resource;
    Amount amount = 0;
    bool operator==(const Entry&) const = default;
  };

  Amounts() = default;
  Amounts(std::initializer_list<Entry> entries);

  std::optional<Amount> Find(Resource resource) const {
    for (const Entry& entry : entries_) {
      if (entry.resource == resource) return entry.amount;
    }
    return std::nullopt;
  }
  Amount operator[](Resource resource) const { return Find(resource).value_or(0); }
  void Set(Resource resource, Amount amount);
  void Add(Resource resource, Amount amount);
  void Add(const Amounts& other);
  // Raises each amount to that of `other`, where that is larger.
  void Raise(const Amounts& other);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Amounts&) const = default;

 private:
  std::vector<Entry> entries_;
};

// What a number without a unit means for a resource. Only CPU and spare CPU use kCores, and their
// amounts are thousandths of a core.
enum class Unit { kCount, kCores, kBytes, kBytesPerSecond, kBitsPerSecond };
std::string_view UnitName(Unit unit);
std::optional<Unit> UnitNamed(std::string_view name);

// The kind of pool in which a resource is accounted for: the whole node, each NUMA node or each
// disk.
enum class Scope { kNode, kNuma, kDisk };
std::string_view ScopeName(Scope scope);

struct ResourceType {
  Resource resource;
  Unit unit = Unit::kCount;
  Scope scope = Scope::kNode;
  Amount min = 0;  // The smallest and the largest amount that one pod may request.
  Amount max = kUnlimited;
  bool operator==(const ResourceType&) const = default;
};

// Returns the type of a native, a built-in or a spare resource, or of one that the administrator
// has `declared`. Returns nothing for any other resource, such as a GPU.
std::optional<ResourceType> TypeOf(Resource resource, const std::vector<ResourceType>& declared);

}  // namespace berth
