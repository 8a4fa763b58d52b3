# What `cmake --install` puts where. Installed files name each other by relative paths, so the tree
# can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS tpcgpu EXPORT tpcgpu
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tpcgpu TYPE INCLUDE COMPONENT development)

# The library looks for plugins in its own folder.
foreach(backend cpu cuda hip)
  if(TARGET tpcgpu_${backend})
    install(TARGETS tpcgpu_${backend} DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${backend})
  endif()
endforeach()

if(TPCGPU_COMMAND)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(tpcgpu_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS tpcgpu_command COMPONENT command)
endif()

# The target has no dependencies to find, so its export is the whole CMake package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tpcgpu)
install(EXPORT tpcgpu NAMESPACE tpcgpu:: FILE tpcgpuConfig.cmake
  DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(tpcgpuConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tpcgpuConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT development)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tpcgpu.pc.in tpcgpu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tpcgpu.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
