#include "core/model/pod_relations.h"

#include "absl/hash/hash.h"

namespace berth {

std::size_t PodRelations::Hash() const {
  std::size_t hash = size();
  for (const std::vector<PodTerm>* terms : {&affinity, &anti_affinity, &preferred}) {
    for (const PodTerm& term : *terms) {
      hash = absl::HashOf(hash, term.pods.namespaces, term.topology_key, term.weight);
      for (const Requirement& label : term.pods.labels)
        hash = absl::HashOf(hash, label.key, label.values);
    }
  }
  for (const HostPort& port : host_ports) hash = absl::HashOf(hash, port.port);
  return hash;
}

}  // namespace berth
