#include "core/units/resource.h"

#include <deque>
#include <mutex>
#include <set>

namespace berth {
namespace {

constexpr std::pair<Unit, std::string_view> kUnitNames[] = {{Unit::kCount, "count"},
                                                            {Unit::kCores, "cores"},
                                                            {Unit::kBytes, "B"},
                                                            {Unit::kBytesPerSecond, "B/s"},
                                                            {Unit::kBitsPerSecond, "bit/s"}};

constexpr ResourceType kKnownTypes[] = {{kCpu, Unit::kCores, Scope::kNuma},
                                        {kMemory, Unit::kBytes, Scope::kNuma},
                                        {kNuma, Unit::kCount, Scope::kNuma},
                                        {kDisk, Unit::kCount, Scope::kDisk},
                                        {kDiskBandwidth, Unit::kBytesPerSecond, Scope::kDisk},
                                        {kDiskIops, Unit::kCount, Scope::kDisk},
                                        {kDiskSpace, Unit::kBytes, Scope::kDisk},
                                        {kSpareCpu, Unit::kCores, Scope::kNuma},
                                        {kSpareMemory, Unit::kBytes, Scope::kNuma}};

struct Names {
  std::mutex mutex;
  std::deque<std::string> texts;
  std::set<std::string_view> views;
  std::size_t from_pods = 0;
};

// Returns null if the name is new, comes from a pod, and pods have introduced too many.
const std::string_view* Intern(std::string_view name, bool from_pod) {
  for (const std::string_view& known : kWellKnownNames) {
    if (known == name) return &known;
  }
  static Names& names = *new Names;  // Never destroyed: threads may outlive main().
  const std::lock_guard lock(names.mutex);
  if (const auto found = names.views.find(name); found != names.views.end()) return &*found;
  if (from_pod && ++names.from_pods > Resource::kMaxNamesFromPods) return nullptr;
  return &*names.views.insert(names.texts.emplace_back(name)).first;
}

// Whether `name` is of the form "hugepages-2Mi". There are only a few thousand such names.
bool IsPageSizeName(std::string_view name) {
  constexpr std::string_view kPrefix = "hugepages-";
  if (!name.starts_with(kPrefix)) return false;
  name.remove_prefix(kPrefix.size());
  const std::size_t digits = name.find_first_not_of("0123456789");
  if (digits > 3) return false;
  name.remove_prefix(digits);
  return name == "Ki" || name == "Mi" || name == "Gi";
}

}  // namespace

Resource Resource::Named(std::string_view name) {
  return Resource(Intern(name, /*from_pod=*/false));
}

std::optional<Resource> Resource::NamedByPod(std::string_view name) {
  // Huge pages must be charged even if a pod is read before any Node that has them.
  const std::string_view* interned = Intern(name, /*from_pod=*/!IsPageSizeName(name));
  return interned != nullptr ? std::optional(Resource(interned)) : std::nullopt;
}

Amounts::Amounts(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) Set(entry.resource, entry.amount);
}

void Amounts::Set(Resource resource, Amount amount) {
  auto at = entries_.begin();
  while (at != entries_.end() && at->resource < resource) ++at;
  if (at != entries_.end() && at->resource == resource) {
    at->amount = amount;
  } else {
    entries_.insert(at, {resource, amount});
  }
}

void Amounts::Add(Resource resource, Amount amount) {
  Set(resource, SaturatingAdd((*this)[resource], amount));
}

void Amounts::Add(const Amounts& other) {
  for (const Entry& entry : other) Add(entry.resource, entry.amount);
}

void Amounts::Raise(const Amounts& other) {
  for (const Entry& entry : other) {
    Set(entry.resource, std::max((*this)[entry.resource], entry.amount));
  }
}

std::string_view UnitName(Unit unit) { return kUnitNames[static_cast<int>(unit)].second; }

std::optional<Unit> UnitNamed(std::string_view name) {
  for (const auto& [unit, unit_name] : kUnitNames) {
    if (unit_name == name) return unit;
  }
  return std::nullopt;
}

std::string_view ScopeName(Scope scope) {
  constexpr std::string_view kNames[] = {"node", "numa", "disk"};
  return kNames[static_cast<int>(scope)];
}

std::optional<ResourceType> TypeOf(Resource resource, const std::vector<ResourceType>& declared) {
  for (const ResourceType& type : kKnownTypes) {
    if (type.resource == resource) return type;
  }
  for (const ResourceType& type : declared) {
    if (type.resource == resource) return type;
  }
  if (resource.IsHugePages()) return ResourceType{resource, Unit::kBytes, Scope::kNuma};
  return std::nullopt;
}

}  // namespace berth
