find_package(OpenSSL REQUIRED)
add_executable(berth-bench EXCLUDE_FROM_ALL cluster.cc main.cc process.cc synthetic.cc throughput.cc
               verbs.cc waiting.cc)
target_link_libraries(berth-bench PRIVATE berth_extender berth_fake_api PkgConfig::httplib OpenSSL::SSL)

find_package(benchmark REQUIRED)
add_executable(berth-place-bench EXCLUDE_FROM_ALL place_bench.cc victims_bench.cc)
target_link_libraries(berth-place-bench PRIVATE berth_extender benchmark::benchmark_main)
