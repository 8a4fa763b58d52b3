# To build and run them against an installation:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-examples && ctest --test-dir build-examples
cmake_minimum_required(VERSION 3.25)
project(tpcgpu_examples LANGUAGES C CXX)
enable_testing()

if(NOT TARGET tpcgpu::tpcgpu)
  find_package(tpcgpu 1.0 REQUIRED)
endif()

function(add_example source expected_output)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tpcgpu::tpcgpu)
  add_test(NAME examples.${name} COMMAND ${name})
  set_tests_properties(examples.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${expected_output}" FAIL_REGULAR_EXPRESSION Sanitizer)
endfunction()

add_example(find_clusters.c "^2 clusters.*row 10: pad 20.25, time 100.00, charge 160")
add_example(clusterize_pages.c "^2 clusters from 4 digits.*skipped for their channel: 1")
add_example(compress_clusters.cpp "all 54720 clusters came back")

if(PROJECT_IS_TOP_LEVEL OR TARGET tpcgpu_cuda)
  find_package(CUDAToolkit QUIET)
endif()
if(CUDAToolkit_FOUND)
  add_example(frame_loop.c "All 12 frames are right")
  target_link_libraries(frame_loop PRIVATE CUDA::cudart_static)
  set_tests_properties(examples.frame_loop PROPERTIES
    LABELS cuda SKIP_REGULAR_EXPRESSION "^No CUDA device")
else()
  message(STATUS "The example frame_loop needs CUDA, and is left out")
endif()
