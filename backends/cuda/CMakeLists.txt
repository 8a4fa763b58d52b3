if(NOT TPCGPU_CUDA)
  return()
endif()
if(TPCGPU_CUDA STREQUAL AUTO)
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No CUDA compiler: the cuda plugin is left out")
    return()
  endif()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Newer cards compile the PTX of the last.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)

tpcgpu_gpu_units(sources)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
tpcgpu_add_plugin(cuda ${sources})
target_include_directories(tpcgpu_cuda PRIVATE .)
target_compile_options(tpcgpu_cuda PRIVATE
  --fmad=false --prec-div=true --prec-sqrt=true --ftz=false -lineinfo
  -Xcompiler=-Wall,-Wextra,-ffp-contract=off,-fno-tree-slp-vectorize
  $<$<BOOL:${TPCGPU_WERROR}>:--Werror=all-warnings>)
