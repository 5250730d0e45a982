// The bodies of the extender's verbs and its webhook, and the replies that echo parts of them.
#include <numeric>

#include "extender/verbs/replies.h"
#include "extender/webhook/review.h"
#include "tests/fuzz/fuzz.h"

namespace berth {
namespace {

void RequireJson(const std::string& reply) {
  Require(JsonDocument::Parse(reply).ok(), "a reply is JSON");
}

}  // namespace

void Fuzz(const std::string& input) {
  using namespace extender;
  if (const auto request = DecodeNodesRequest(input); request.ok()) {
    Require(!request->objects || request->objects->size() == request->names.size(),
            "each Node has a name");
    Filtered all;
    all.passed.resize(request->names.size());
    std::iota(all.passed.begin(), all.passed.end(), 0);
    RequireJson(EncodeFiltered(*request, all));
    RequireJson(EncodeScores(*request, std::vector<int>(request->names.size())));
  }
  if (const auto request = DecodePreemptRequest(input); request.ok()) {
    for (const Victims& victims : request->proposals) RequireJson(EncodeVictims(victims));
  }
  if (const auto review = webhook::ReviewPod(input, {"berth", /*lends=*/true}); review.ok())
    RequireJson(review->reply);
  RequireJson(EncodeOutcome(DecodeBindRequest(input).status()));
}

}  // namespace berth
