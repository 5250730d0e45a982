// Resource names, their types, and lists of amounts.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units/amount.h"

namespace berth {

// A resource's name, interned so that comparing two is one instruction. Thread-safe. Names are
// never freed: a cluster has a few dozen.
class Resource {
 public:
  constexpr Resource() = default;
  // For a name from the configuration, a Node or a report.
  static Resource Named(std::string_view name);
  // For a name from a pod, which anyone who may create pods can invent. Once pods have introduced
  // kMaxNamesFromPods names, this returns nothing for a name that is not known yet. No node offers
  // such a resource, so Berth has nothing to account for it.
  static std::optional<Resource> NamedByPod(std::string_view name);
  static constexpr std::size_t kMaxNamesFromPods = 4096;

  // For the constants below; `name` must outlive the program and be known to Named().
  explicit constexpr Resource(const std::string_view* name) : name_(name) {}

  std::string_view name() const { return name_ != nullptr ? *name_ : std::string_view(); }
  bool operator==(const Resource&) const = default;
  // By name, so that every list and message comes out in the same order.
  bool operator<(const Resource& other) const { return name() < other.name(); }

  bool IsHugePages() const { return name().starts_with("hugepages-"); }
  // CPU, memory and huge pages: Kubernetes' own resources that Berth also accounts by NUMA node.
  bool IsNative() const;
  // The berth.dev resources.
  bool IsBuiltIn() const;
  // Bandwidth and IOPS: the resources that have a ceiling, and that follow a pod's volumes.
  bool IsDiskRate() const;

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
                                                       "berth.dev/disk-space"};
inline constexpr Resource kCpu{&kWellKnownNames[0]};
inline constexpr Resource kMemory{&kWellKnownNames[1]};
inline constexpr Resource kPods{&kWellKnownNames[2]};
inline constexpr Resource kNuma{&kWellKnownNames[3]};
inline constexpr Resource kDisk{&kWellKnownNames[4]};
inline constexpr Resource kDiskBandwidth{&kWellKnownNames[5]};
inline constexpr Resource kDiskIops{&kWellKnownNames[6]};
inline constexpr Resource kDiskSpace{&kWellKnownNames[7]};

inline bool Resource::IsNative() const {
  return *this == kCpu || *this == kMemory || IsHugePages();
}
inline bool Resource::IsDiskRate() const { return *this == kDiskBandwidth || *this == kDiskIops; }
inline bool Resource::IsBuiltIn() const {
  return *this == kNuma || *this == kDisk || *this == kDiskSpace || IsDiskRate();
}

// Amounts by resource, in the order of their names. A resource that is not listed has 0.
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
  // Keeps the larger amount of each resource.
  void Raise(const Amounts& other);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Amounts&) const = default;

 private:
  std::vector<Entry> entries_;
};

// What a bare number means. kCores is CPU's alone; its amounts are thousandths.
enum class Unit { kCount, kCores, kBytes, kBytesPerSecond, kBitsPerSecond };
std::string_view UnitName(Unit unit);
std::optional<Unit> UnitNamed(std::string_view name);

// The kind of pool that a resource is accounted in.
enum class Scope { kNode, kNuma, kDisk };
std::string_view ScopeName(Scope scope);

struct ResourceType {
  Resource resource;
  Unit unit = Unit::kCount;
  Scope scope = Scope::kNode;
  Amount min = 0;  // The least and greatest request of one pod.
  Amount max = kUnlimited;
  bool operator==(const ResourceType&) const = default;
};

// The type of a native or built-in resource, or of one in `declared`.
std::optional<ResourceType> TypeOf(Resource resource, const std::vector<ResourceType>& declared);

}  // namespace berth
