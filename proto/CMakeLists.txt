find_package(Protobuf REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
# Not through pkg-config, which takes most of a minute to expand gRPC's static dependencies.
find_package(gRPC CONFIG REQUIRED)

add_library(berth_proto STATIC)
foreach(name device_plugin pod_resources)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
            --grpc_out=${PROJECT_BINARY_DIR} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
    DEPENDS ${name}.proto)
  list(APPEND generated ${stem}.pb.cc ${stem}.grpc.pb.cc)
endforeach()
add_custom_target(berth_proto_sources DEPENDS ${generated})
add_dependencies(berth_proto berth_proto_sources)
target_sources(berth_proto PRIVATE ${generated})
target_include_directories(berth_proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_compile_definitions(berth_proto PUBLIC GRPC_USE_PROTO_LITE)
# The kubelet's sockets are local and have no TLS; this build of gRPC is half the size.
# It brings the full protobuf library along, which costs megabytes of memory merely to load. With the
# lite one ahead of it, the linker finds no use for that.
target_link_libraries(berth_proto PUBLIC protobuf::libprotobuf-lite gRPC::grpc++_unsecure)
