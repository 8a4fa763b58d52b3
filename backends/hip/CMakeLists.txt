# hipcc is called directly: CMake's HIP language cannot configure with Debian's layout of ROCm.
if(NOT TPCGPU_HIP)
  return()
endif()

set(TPCGPU_HIP_ARCHITECTURES gfx906 gfx90a gfx1030 CACHE STRING "AMD architectures")
set(TPCGPU_HIP_FLAGS "" CACHE STRING "Further options for hipcc")

if(TPCGPU_HIP STREQUAL AUTO)
  set(needed "")
else()
  set(needed REQUIRED)
endif()
list(APPEND CMAKE_PREFIX_PATH $ENV{HIP_PATH} $ENV{ROCM_PATH} /opt/rocm)
find_program(TPCGPU_HIPCC hipcc ${needed})
find_library(TPCGPU_HIP_RUNTIME amdhip64 ${needed})
find_path(TPCGPU_ROCPRIM_DIRECTORY rocprim/rocprim.hpp ${needed})
if(NOT TPCGPU_HIPCC OR NOT TPCGPU_HIP_RUNTIME OR NOT TPCGPU_ROCPRIM_DIRECTORY)
  message(STATUS "No hipcc, HIP runtime or rocPRIM: the hip plugin is left out")
  return()
endif()
enable_language(CXX)

list(TRANSFORM TPCGPU_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
separate_arguments(user_flags UNIX_COMMAND "${TPCGPU_HIP_FLAGS}")
# Left to itself, the compiler moves private arrays to shared memory, which launches do not allow for.
set(flags -x hip -std=c++17 -O3 -fPIC -fvisibility=hidden -fno-strict-aliasing ${architectures}
  -mllvm -disable-promote-alloca-to-lds
  -ffp-contract=off -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero
  -Wall -Wextra -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/backends
  -I${CMAKE_CURRENT_SOURCE_DIR} -idirafter ${TPCGPU_ROCPRIM_DIRECTORY} ${user_flags})
if(TPCGPU_WERROR)
  list(APPEND flags -Werror)
endif()

tpcgpu_gpu_units(sources)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  set(object ${source}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
      ${TPCGPU_HIPCC} ${flags} -MD -MF ${object}.d -c ${source} -o ${object}
    COMMENT "Building HIP object ${name}.o" VERBATIM)
  list(APPEND objects ${object})
endforeach()

tpcgpu_add_plugin(hip ${objects})
target_link_libraries(tpcgpu_hip PRIVATE ${TPCGPU_HIP_RUNTIME})
set_target_properties(tpcgpu_hip PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
