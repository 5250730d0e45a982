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
                                        {kDiskSpace, Unit::kBytes, Scope::kDisk}};

struct Names {
  std::mutex mutex;
  std::deque<std::string> texts;
  std::set<std::string_view> views;
};

}  // namespace

Resource Resource::Named(std::string_view name) {
  for (const std::string_view& known : kWellKnownNames) {
    if (known == name) return Resource(&known);
  }
  static Names& names = *new Names;  // Never destroyed: threads may outlive main().
  const std::lock_guard lock(names.mutex);
  auto found = names.views.find(name);
  if (found == names.views.end()) found = names.views.insert(names.texts.emplace_back(name)).first;
  return Resource(&*found);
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
