option(BERTH_FUZZ "Link the fuzzers, which needs clang; tests/fuzz/run sets it" OFF)

add_custom_target(fuzzers)
# Without BERTH_FUZZ a fuzzer is only known to the build, which lets clang-tidy check it.
function(berth_fuzzer name)
  if(BERTH_FUZZ)
    add_executable(${name}_fuzz EXCLUDE_FROM_ALL ${name}_fuzz.cc)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzz OBJECT EXCLUDE_FROM_ALL ${name}_fuzz.cc)
  endif()
  target_link_libraries(${name}_fuzz PRIVATE ${ARGN})
  add_dependencies(fuzzers ${name}_fuzz)
endfunction()

berth_fuzzer(amounts berth_core)
berth_fuzzer(config berth_objects)
berth_fuzzer(kernel_text berth_host)
berth_fuzzer(objects berth_cli)
berth_fuzzer(requests berth_extender_wire berth_webhook)

if(BERTH_FUZZ)
  foreach(library berth_documents berth_extender_wire)
    target_compile_options(${library} PRIVATE
                           -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignorelist.txt)
  endforeach()
endif()
