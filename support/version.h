// Berth's version, which the build takes from the root CMakeLists.txt.
#pragma once

namespace berth {

// Returns a string such as "0.1.0".
const char* Version();

}  // namespace berth
