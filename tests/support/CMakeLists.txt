find_package(OpenSSL REQUIRED)
add_library(berth_certificates STATIC EXCLUDE_FROM_ALL certificates.cc)
target_link_libraries(berth_certificates PRIVATE OpenSSL::Crypto)

berth_test(support_test SOURCES files_test.cc http_server_test.cc telemetry_test.cc
           LIBRARIES berth_support berth_objects berth_certificates PkgConfig::httplib OpenSSL::SSL)

add_subdirectory(../kube/api kube-api)
