#include "extender/cache/service_selectors.h"

namespace berth::extender {

void ServiceSelectors::Put(const std::string& ns, const std::string& name, Requirements selector) {
  auto& services = by_namespace_[ns];
  if (!selector.empty()) {
    services[name] = std::move(selector);
    return;
  }
  services.erase(name);
  if (services.empty()) by_namespace_.erase(ns);
}

std::optional<PodSelector> ServiceSelectors::SiblingsOf(const PodTraits& pod) const {
  if (pod.controller != 0) return PodSelector{.namespaces = {pod.ns}, .controller = pod.controller};
  const auto services = by_namespace_.find(pod.ns);
  if (services == by_namespace_.end()) return std::nullopt;
  Requirements labels;
  for (const auto& [name, selector] : services->second) {
    if (pod.labels.Match(selector)) labels.insert(labels.end(), selector.begin(), selector.end());
  }
  if (labels.empty()) return std::nullopt;
  return PodSelector{std::move(labels), {pod.ns}};
}

}  // namespace berth::extender
