add_subdirectory(${PROJECT_SOURCE_DIR}/examples programs)

add_executable(frame_loop_on_host ${PROJECT_SOURCE_DIR}/examples/frame_loop.c)
target_include_directories(frame_loop_on_host PRIVATE .)
target_link_libraries(frame_loop_on_host PRIVATE tpcgpu)
add_test(NAME examples.frame_loop_on_host COMMAND frame_loop_on_host)
set_tests_properties(examples.frame_loop_on_host PROPERTIES
  LABELS cpu ENVIRONMENT TPCGPU_BACKEND=cpu)
