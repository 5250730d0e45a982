// The NUMA nodes or disks of one node that could hold a pod's share.
#pragma once

#include <optional>

#include "core/model/shares.h"

namespace berth {

struct Candidate {
  int index = 0;  // Into the report's list.
  double score = 0;
  Amount free_slots = kUnlimited;
  double shortfall = 0;  // 0 where the share fits.
};
using CandidateList = absl::InlinedVector<Candidate, 8>;

// How hard to look.
struct Search {
  Basis basis;
  Strategy strategy = Strategy::kSpread;
  bool overbook = false;    // Never refuse: take the pools that lack least.
  bool score_only = false;  // Leave the placement empty.
};

class Candidates {
 public:
  // `slot` is the resource that counts this kind of pool.
  Candidates(const Search& search, Resource slot) : search_(search), slot_(slot) {}

  // A pool with a `handicap` is a last resort when overbooking, and no candidate otherwise. No
  // more than `most_slots` of its slots count as free.
  void Consider(int index, Pool pool, const Charges& charges, double handicap = 0,
                Amount most_slots = kUnlimited);

  // Leaves the pools to choose `count` from, best score first. False if there are too few. When
  // overbooking, it makes up the number with those that lack least.
  bool Narrow(std::size_t count);

  // Orders `chosen` so that each position has its `slots`, or else replaces it with the pools that
  // have most slots. False if even those do not do.
  bool AssignSlots(const std::vector<int>& slots, CandidateList& chosen);

  const CandidateList& list() const { return list_; }
  // The resource that every pool without room lacked, if there is one.
  Resource lacking() const { return lacking_.empty() ? Resource() : lacking_.front(); }

 private:
  Search search_;
  Resource slot_;
  CandidateList list_;
  bool any_short_ = false;
  absl::InlinedVector<Resource, 6> lacking_;
};

// The room that `pool` has for `resource`. NUMA slots are plentiful and need not be reported.
inline Amount RoomIn(Pool pool, Resource resource, Basis basis) {
  const Account* account = FindResource(pool, resource);
  if (account == nullptr) return resource == kNuma ? kUnlimited : 0;
  return account->Room(basis);
}

}  // namespace berth
