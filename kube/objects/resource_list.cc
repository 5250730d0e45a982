#include "kube/objects/resource_list.h"

namespace berth::kube {

absl::StatusOr<Amounts> DecodeResourceList(Json list, Rounding rounding) {
  constexpr std::size_t kMostResources = 1024;
  if (!list.IsNull() && !list.IsObject()) return Invalid("resources must map names to quantities");
  if (list.size() > kMostResources) return Invalid("more than the limit of 1024 resources");
  Amounts amounts;
  BERTH_RETURN_IF_ERROR(list.TryEachMember([&](std::string_view name, Json quantity) {
    const Resource resource = Resource::Named(name);
    const absl::StatusOr<Amount> amount =
        quantity.IsNull() ? 0 : ParseQuantity(quantity.Text(), resource, rounding);
    if (amount.ok()) amounts.Set(resource, *amount);
    return Within(name, amount.status());
  }));
  return amounts;
}

}  // namespace berth::kube
