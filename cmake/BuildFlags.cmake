if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  # The build type is the enclosing project's. If it has none, our own code is still optimised.
  add_compile_options($<$<CONFIG:>:-O3>)
  add_compile_definitions($<$<CONFIG:>:NDEBUG>)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Every back end must round alike. GCC 12's SLP vectoriser can fuse a multiply and an add in spite
# of -ffp-contract=off.
set(host_flags -Wall -Wextra -Wshadow -fno-fast-math -ffp-contract=off -fno-tree-slp-vectorize
  -fno-math-errno)
if(TPCGPU_WERROR)
  list(APPEND host_flags -Werror)
endif()
# Enough for a report's stack trace, and far quicker to compile than a debug build's -g.
set(line_tables $<$<CONFIG:Release>:-g1>)
if(TPCGPU_SANITIZE)
  list(APPEND host_flags ${line_tables} -fsanitize=${TPCGPU_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TPCGPU_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
