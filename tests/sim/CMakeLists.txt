add_library(berth_sim STATIC EXCLUDE_FROM_ALL baselines.cc berth_scheduler.cc scenario.cc simulate.cc)
target_link_libraries(berth_sim PUBLIC berth_cli)

add_executable(berth-sim EXCLUDE_FROM_ALL main.cc)
target_link_libraries(berth-sim PRIVATE berth_sim)

berth_test(sim_test SINGLE_THREADED SOURCES score_test.cc sim_test.cc LIBRARIES berth_sim)
