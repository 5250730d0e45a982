# The request decoder stands alone, so that a fuzzer links little else.
berth_library(berth_extender_wire json_scan.cc replies.cc requests.cc)
target_link_libraries(berth_extender_wire PUBLIC berth_objects)

berth_library(berth_extender binder.cc cached_node.cc catch_up.cc cluster.cc counters.cc
            decisions.cc evictor.cc extender.cc offers.cc shortlist.cc startup_taint.cc
            waiting_pods.cc waker.cc watches.cc)
target_link_libraries(berth_extender PUBLIC berth_api berth_extender_wire absl::flat_hash_map
                      PRIVATE absl::flat_hash_set)

add_executable(berth-extender main.cc)
target_link_libraries(berth-extender PRIVATE berth_extender)
