# Makes libtpcgpu_<name>.so from the sources that follow.
function(tpcgpu_add_plugin name)
  set(exports ${PROJECT_SOURCE_DIR}/backends/plugin.map)
  add_library(tpcgpu_${name} MODULE ${ARGN})
  target_link_libraries(tpcgpu_${name} PRIVATE tpcgpu_common)
  target_link_options(tpcgpu_${name} PRIVATE LINKER:--version-script=${exports})
  # CMake keeps room for an INSTALL_RPATH with empty entries, which mean the current directory.
  set_target_properties(tpcgpu_${name} PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH "")
endfunction()

# The absolute paths of the sources in a directory and its processors' folders.
function(tpcgpu_glob result directory pattern)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/${pattern})
  set(${result} ${found} PARENT_SCOPE)
endfunction()
