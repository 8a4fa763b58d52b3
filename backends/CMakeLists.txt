# Host code that every plugin has its own copy of.
tpcgpu_glob(common_sources backends/common *.c)
add_library(tpcgpu_common STATIC ${common_sources})
target_include_directories(tpcgpu_common PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(tpcgpu_common PUBLIC m)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(hip)

add_custom_target(tpcgpu_plugins)
foreach(plugin tpcgpu_cpu tpcgpu_cuda tpcgpu_hip)
  if(TARGET ${plugin})
    add_dependencies(tpcgpu_plugins ${plugin})
  endif()
endforeach()
