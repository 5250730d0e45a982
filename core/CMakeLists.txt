berth_library(berth_core *.cc */*.cc)
target_link_libraries(berth_core PUBLIC absl::status absl::statusor absl::strings absl::hash absl::flat_hash_map absl::flat_hash_set fmt::fmt)
# Nothing here reads the floating-point exception flags. GCC vectorises the loops of scoring only if
# it may assume so.
target_compile_options(berth_core PRIVATE -fno-trapping-math)
