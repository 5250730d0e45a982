add_executable(berth-hog hog.cc)
target_link_libraries(berth-hog PRIVATE Threads::Threads)

add_executable(berth-test-devices EXCLUDE_FROM_ALL test_devices.cc)
target_compile_options(berth-test-devices PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(berth-test-devices PRIVATE berth_proto)
