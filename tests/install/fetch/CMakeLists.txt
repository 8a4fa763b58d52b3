# A project that takes tpcgpu from the git repository URL at COMMIT, and checks that it stays in its
# own folder.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

option(BUILD_TESTING "Build the consumer's tests" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(FetchContent)
FetchContent_Declare(tpcgpu GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(tpcgpu)

foreach(name CMAKE_C_STANDARD CPACK_GENERATOR JANSSON_LIBRARY OpenMP_C_FLAGS)
  if(${name})
    message(FATAL_ERROR "tpcgpu has set ${name}")
  endif()
endforeach()
if(TARGET tpcgpu_test_support)
  message(FATAL_ERROR "tpcgpu has added its tests")
endif()

add_executable(consumer ${tpcgpu_SOURCE_DIR}/examples/find_clusters.c)
target_link_libraries(consumer PRIVATE tpcgpu::tpcgpu)
