// The selectors of the cluster's Services. kube-scheduler spreads the pods behind a Service over
// nodes and zones by default, and Berth must do the same when it chooses the node itself.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/pod_traits.h"

namespace berth::extender {

// Not thread-safe; the Cache owns it and guards it.
class ServiceSelectors {
 public:
  // An empty selector removes the Service, since it selects no pod.
  void Put(const std::string& ns, const std::string& name, Requirements selector);
  // The pods that `pod` is spread away from if it has no spread constraint: those of its
  // controller, or else those behind all of its Services.
  std::optional<PodSelector> SiblingsOf(const PodTraits& pod) const;

 private:
  std::map<std::string, std::map<std::string, Requirements>> by_namespace_;
};

}  // namespace berth::extender
