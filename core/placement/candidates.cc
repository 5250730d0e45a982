#include "core/placement/candidates.h"

namespace berth {
namespace {

// A slot that is missing cannot be overbooked: the kubelet has no such device to give.
constexpr double kSlotShortfall = 1e12;

template <typename Key>
void SortBy(CandidateList& list, Key key) {
  if (list.size() < 2) return;
  std::sort(list.begin(), list.end(), [&](const Candidate& a, const Candidate& b) {
    return std::pair(key(a), a.index) < std::pair(key(b), b.index);
  });
}

}  // namespace

void Candidates::Consider(int index, Pool pool, const Charges& charges, double handicap,
                          Amount most_slots) {
  if (handicap > 0 && !search_.overbook) return;
  Candidate candidate{.index = index, .shortfall = handicap};
  absl::InlinedVector<Resource, 6> lacking;
  for (const Amounts::Entry& charge : charges) {
    const Amount room = RoomIn(pool, charge.resource, search_.basis);
    if (charge.resource == slot_) candidate.free_slots = std::min(room, most_slots);
    if (room >= charge.amount) continue;
    if (!any_short_ || std::count(lacking_.begin(), lacking_.end(), charge.resource) != 0) {
      lacking.push_back(charge.resource);
    }
    const double missing = 1 - static_cast<double>(room) / static_cast<double>(charge.amount);
    candidate.shortfall += charge.resource == slot_ ? kSlotShortfall : std::max(missing, 1e-9);
  }
  if (candidate.shortfall > 0) {
    any_short_ = true;
    lacking_ = lacking;
    if (!search_.overbook) return;
  }
  list_.push_back(candidate);
}

void Candidates::Rank(std::size_t count, absl::FunctionRef<double(int)> score_of) {
  for (Candidate& candidate : list_) candidate.score = score_of(candidate.index);
  if (search_.overbook) {
    SortBy(list_, [](const Candidate& c) { return std::pair(c.shortfall, -c.score); });
    while (list_.size() > count && list_.back().shortfall > 0) list_.pop_back();
  }
  SortBy(list_, [](const Candidate& c) { return -c.score; });
}

bool Candidates::AssignSlots(const std::vector<int>& slots, CandidateList& chosen) {
  SortBy(chosen, [](const Candidate&) { return 0; });
  const auto slots_suffice = [&] {
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      if (chosen[at].free_slots < slots[at]) return false;
    }
    return true;
  };
  if (slots_suffice()) return true;
  const auto most_slots = [](const Candidate& c) { return -c.free_slots; };
  SortBy(chosen, most_slots);
  if (slots_suffice()) return true;

  const std::size_t count = chosen.size();
  chosen = list_;
  SortBy(chosen, most_slots);
  chosen.resize(count);
  lacking_ = {slot_};
  return slots_suffice() || search_.overbook;
}

}  // namespace berth
