// Parses a label selector as people type it after -l.
#pragma once

#include <string>

#include "core/model/labels.h"
#include "core/status.h"

namespace berth::cli {

// An example is "pool=data,zone in (a,b),!spot". Blank text selects everything.
absl::StatusOr<Requirements> ParseLabelSelector(const std::string& text);

}  // namespace berth::cli
