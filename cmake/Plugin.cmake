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

# The translation units of backends/gpu: one for each folder, since a GPU compiler needs longer for
# its own headers than for most of our files. Clang's analyzer follows the included sources only in
# a file whose name starts like these.
function(tpcgpu_gpu_units result)
  tpcgpu_glob(sources backends/gpu *.cpp)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    list(APPEND names ${name})
    string(APPEND includes_${name} "#include \"${source}\" // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name ${names})
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource-${name}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${includes_${name}}" @ONLY)
    list(APPEND units ${unit})
  endforeach()
  set(${result} ${units} PARENT_SCOPE)
endfunction()
