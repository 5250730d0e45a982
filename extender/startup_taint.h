// The optional taint that keeps pods off a new node until Berth knows it.
#pragma once

#include "extender/state.h"
#include "kube/api/api.h"

namespace berth::extender {

// Takes the taint off each node that has it and a fresh report. Call it now and then.
void RemoveStartupTaints(kube::Api& api, State& state);

}  // namespace berth::extender
