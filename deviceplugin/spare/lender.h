// Works out how much of each pool's CPU and memory is spare. It does no I/O.
#pragma once

#include <deque>

#include "deviceplugin/spare/scene.h"

namespace berth::plugin {

// Adds the spare supplies that the profile offers, as if nothing used the node. They are the same
// in every turn, and so are the Node's capacities.
void OfferSpare(const NodeFacts& facts, MachineSurvey& survey);

// What ordinary pods take from a spare supply is their peak use in the last `window`, so it rises
// with the first sample that shows more, and falls only when that sample has left the window. A new
// pod counts at its full request. Not thread-safe.
class Lender {
 public:
  // Call this first in each turn.
  void NotePods(const Scene& scene);
  // Whether an ordinary pod has run for less than the window at its present size. To a plugin that
  // has just started, every pod is new.
  bool IsNew(const PlacedPod& placed) const;
  // `use` must have the spare pods and the new ones.
  void Sample(const Scene& scene, Resource resource, PoolUse use);
  // Writes the figures into the spare supplies of `report`, which is the scene's.
  void Apply(const Scene& scene, Report& report);

 private:
  // The largest sample of a sliding window.
  class Peak {
   public:
    void Add(Amount sample, Clock::time_point now, Clock::duration window);
    Amount value() const { return falling_.empty() ? 0 : falling_.front().second; }

   private:
    // The samples that no later one has reached.
    std::deque<std::pair<Clock::time_point, Amount>> falling_;
  };
  struct Track {
    Peak ordinary;
    Peak settled;  // Without the pods that were new at the time.
    std::optional<Amount> published;
  };
  struct Age {
    Amount cpu = 0;
    Amount memory = 0;
    Clock::time_point since;
    bool is_new = true;
  };

  ByPool TakenByNewPods(const Scene& scene, Resource resource);

  std::map<std::string, Age> ages_;  // By UID.
  std::map<Resource, PoolUse> latest_;
  std::map<std::pair<Resource, int>, Track> tracks_;
};

}  // namespace berth::plugin
