cmake_minimum_required(VERSION 3.25)
project(berth VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_DEBUG "-g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG -D_FORTIFY_SOURCE=2 -fstack-protector-strong")
# Most compile time goes on library headers and their templates, so each target is compiled as one
# translation unit. With OFF, a cold build takes twice as long, and one changed file compiles sooner.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target as one translation unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(BERTH_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined or thread")
if(BERTH_SANITIZE)
  add_compile_options(-fsanitize=${BERTH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${BERTH_SANITIZE})
endif()

# Designated initializers leave members at their defaults on purpose. GCC 12 sees overlaps that are
# not there in std::string's concatenation.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Without separate-code, mold 1.10 writes a program that cannot be loaded whenever its code happens
# to end in the last bytes of a page.
add_link_options(-fuse-ld=mold -Wl,--as-needed,-z,separate-code)
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
string(REGEX REPLACE "^0\\.([0-9]+).*" "\\1" httplib_minor ${httplib_VERSION})
target_compile_definitions(PkgConfig::httplib INTERFACE BERTH_HTTPLIB_MINOR=${httplib_minor})

enable_testing()

# berth_library(NAME GLOBS...) adds a static library of the sources that match, main.cc aside.
function(berth_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
endfunction()

# berth_test(NAME [SINGLE_THREADED] SOURCES files... LIBRARIES targets...) adds one GoogleTest
# program to CTest and to the target `unit_tests`. Tests are compiled unoptimised and as one unit,
# which is several times quicker. A build for ThreadSanitizer leaves out those that start no thread.
add_custom_target(unit_tests)
function(berth_test name)
  cmake_parse_arguments(ARG "SINGLE_THREADED" "" "SOURCES;LIBRARIES" ${ARGN})
  if(ARG_SINGLE_THREADED AND BERTH_SANITIZE STREQUAL "thread")
    return()
  endif()
  add_executable(${name} EXCLUDE_FROM_ALL ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # cpp-httplib is not instrumented. Through memcpy and memcmp TSan would see its function-local
  # statics made and read, and not the guards between the two.
  set(tsan_options "intercept_intrin=0:intercept_memcmp=0")
  string(APPEND tsan_options ":suppressions='${PROJECT_SOURCE_DIR}/tests/tsan.suppressions'")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "RC_PARAMS=seed=1;TSAN_OPTIONS=${tsan_options}")
  add_dependencies(unit_tests ${name})
endfunction()

foreach(folder core support kube proto deviceplugin extender cli probe
        tests/core tests/support tests/kube tests/deviceplugin tests/extender tests/cli tests/e2e
        tests/bench tests/sim tests/fuzz tests/formats)
  add_subdirectory(${folder})
endforeach()
