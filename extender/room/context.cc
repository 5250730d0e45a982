#include "extender/room/context.h"

namespace berth::extender {

std::string DescribeRoom(const CachedNode& node, const Placement& placement) {
  if (node.report() == nullptr || placement == Placement()) return node.name();
  return Describe(placement, *node.report()) + " of " + node.name();
}

}  // namespace berth::extender
