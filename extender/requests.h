// The scheduler's requests, decoded. Any bytes give a request or an error that names the cause.
// Keys of the envelope match in any case, as in Go.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "extender/decisions.h"

namespace berth::extender {

// 5,000 whole Node objects come to about 100 MiB, and their names to about 200 KiB.
inline constexpr std::size_t kMaxRequestBytes = 128 << 20;
// One pod, one Node, or one node's victims.
inline constexpr std::size_t kMaxObjectBytes = 8 << 20;
inline constexpr std::size_t kMaxCandidates = 100'000;

// Of filter and prioritize.
struct NodesRequest {
  kube::Pod pod;
  std::vector<std::string_view> names;
  // In the form with whole Node objects: the text of each, which lies in the request's body.
  std::optional<std::vector<std::string_view>> objects;
  std::unique_ptr<std::string> name_storage;
};

struct BindRequest {
  std::string ns;
  std::string name;
  std::string uid;
  std::string node;
};

struct PreemptRequest {
  kube::Pod pod;
  std::vector<Victims> proposals;
};

// `body` must outlive the result.
absl::StatusOr<NodesRequest> DecodeNodesRequest(const std::string& body);
absl::StatusOr<BindRequest> DecodeBindRequest(const std::string& body);
absl::StatusOr<PreemptRequest> DecodePreemptRequest(const std::string& body);

}  // namespace berth::extender
