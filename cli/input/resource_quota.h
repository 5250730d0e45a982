// Decodes ResourceQuotas, and what they need to know of a pod besides its requests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/labels.h"
#include "core/units/resource.h"
#include "support/json.h"

namespace berth::cli {

struct QuotaUse {
  Amounts limits;  // Of CPU, memory and ephemeral storage, summed as requests are.
  // Those of "requests.cpu", "limits.cpu" and the same for memory that some container leaves out.
  std::vector<std::string_view> unstated;
  std::string priority_class;
  bool has_deadline = false;
  bool best_effort = true;
  bool has_affinity_across_namespaces = false;
};
QuotaUse DecodeQuotaUse(Json pod_spec);

struct ResourceQuota {
  // One key of spec.hard that bounds pods.
  struct Bound {
    std::string key;  // As it was written, such as "requests.cpu" or "count/pods".
    Resource resource;
    bool of_limits = false;
    Amount hard = 0;
    std::optional<Amount> used;  // From the status, which a quota that was never applied lacks.
  };

  std::string ns;
  std::string name;
  std::vector<Bound> bounds;
  Requirements scopes;  // Each key is the name of a scope.
  Amounts rates;        // What the extender reads of it; see kube::DecodeRateQuota().

  // Whether a pod of the quota's namespace is in all of its scopes.
  bool Covers(const QuotaUse& pod) const;
};
// Fails if an amount is not a quantity.
absl::StatusOr<ResourceQuota> DecodeResourceQuota(Json object);

}  // namespace berth::cli
