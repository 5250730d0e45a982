// Collects the pools of one kind, NUMA nodes or disks, that have room for a pod's share of its
// requests. Only core/placement uses this.
#pragma once

#include <optional>

#include "core/model/shares.h"

namespace berth {

struct Candidate {
  int index = 0;  // The pool's position in the report's list.
  double score = 0;
  Amount free_slots = kUnlimited;
  double shortfall = 0;  // How badly the pool lacks room. It is 0 if the share fits.
};
using CandidateList = absl::InlinedVector<Candidate, 8>;

// The settings of one attempt to place a pod.
struct Search {
  Basis basis;
  Strategy strategy = Strategy::kSpread;
  const PodMix* mix = nullptr;
  // Never refuse the pod. If too few pools have room, take those that lack least.
  bool overbook = false;
  // If this is not empty, the pod's devices decide its NUMA nodes, and the caller has checked their
  // room. The disks are chosen to suit these, which are positions in the report's list.
  std::span<const int> given_numa;
  bool score_only = false;  // The caller wants only the score, so the placement is left empty.
};

// Lives for one attempt on one node. Call Consider() for each pool, then Rank(), then
// AssignSlots().
class Candidates {
 public:
  // `slot` is the SlotResource() of the kind of pool.
  Candidates(const Search& search, Resource slot) : search_(search), slot_(slot) {}

  // Adds the pool to the list if it has room for `charges`. A `handicap` above 0 marks a pool that
  // the pod should not have, such as an unhealthy disk: it is left out, unless the search
  // overbooks, and then it is a last resort. At most `most_slots` of the pool's slots count as
  // free.
  void Consider(int index, Pool pool, const Charges& charges, double handicap = 0,
                Amount most_slots = kUnlimited);

  // Scores each pool by its index, and sorts the list with the best first. When overbooking, it
  // keeps just enough of the pools without room to make up `count`.
  void Rank(std::size_t count, absl::FunctionRef<double(int)> score_of);

  // Orders `chosen` so that the pool at each position has as many free slots as `slots` asks for at
  // that position. If no order does, it replaces `chosen` with the candidates that have the most
  // free slots. Returns false if even those have too few.
  bool AssignSlots(const std::vector<int>& slots, CandidateList& chosen);

  const CandidateList& list() const { return list_; }
  // A resource that every rejected pool was short of. It is the empty Resource if they were short
  // of different things.
  Resource lacking() const { return lacking_.empty() ? Resource() : lacking_.front(); }

 private:
  Search search_;
  Resource slot_;
  CandidateList list_;
  bool any_short_ = false;
  absl::InlinedVector<Resource, 6> lacking_;
};

// The room that `pool` has for `resource`. A pool has no room for a resource that it does not list,
// except for NUMA slots, which a report may leave out.
inline Amount RoomIn(Pool pool, Resource resource, Basis basis) {
  const Account* account = FindResource(pool, resource);
  if (account == nullptr) return resource == kNuma ? kUnlimited : 0;
  return account->Room(basis);
}

}  // namespace berth
