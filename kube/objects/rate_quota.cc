#include "kube/objects/rate_quota.h"

#include "core/units/quantity.h"

namespace berth::kube {

Amounts DecodeRateQuota(Json object) {
  const Json spec = object["spec"];
  Amounts hard;
  if (spec["scopes"].size() > 0 || spec["scopeSelector"]["matchExpressions"].size() > 0)
    return hard;
  for (const Resource rate : {kDiskBandwidth, kDiskIops}) {
    const Json quantity = spec["hard"]["requests." + std::string(rate.name())];
    if (const auto amount = ParseQuantity(quantity.Text(), rate, Rounding::kDown); amount.ok())
      hard.Set(rate, *amount);
  }
  return hard;
}

}  // namespace berth::kube
