pkg_check_modules(Ffi REQUIRED IMPORTED_TARGET libffi)

# It has neither the library's headers nor a link to it.
add_executable(test_binding binding/call.c binding/declarations.c binding/misuse.c)
target_compile_options(test_binding PRIVATE -O0 -Wno-missing-field-initializers)
target_link_libraries(test_binding PRIVATE PkgConfig::Check PkgConfig::Ffi ${CMAKE_DL_LIBS})
add_dependencies(test_binding tpcgpu tpcgpu_cpu)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " launcher)
set(library '$<TARGET_FILE:tpcgpu>')
add_test(NAME abi.binding COMMAND sh -c
  "${CMAKE_NM} --dynamic --defined-only ${library} | ${launcher} '$<TARGET_FILE:test_binding>' ${library}")
set_tests_properties(abi.binding PROPERTIES LABELS cpu ENVIRONMENT TPCGPU_BACKEND=cpu)

tpcgpu_glob(headers tests/abi/releases tpcgpu.h)
foreach(header ${headers})
  string(REGEX MATCH "releases/([0-9.]+)/tpcgpu/" folder ${header})
  set(release ${CMAKE_MATCH_1})
  # LINK_ONLY keeps today's headers out.
  add_executable(client_${release} client.c)
  target_compile_options(client_${release} PRIVATE -O0)
  target_include_directories(client_${release} PRIVATE releases/${release})
  target_link_libraries(client_${release} PRIVATE $<LINK_ONLY:tpcgpu> m)
  add_dependencies(client_${release} tpcgpu_cpu)
  add_test(NAME abi.client_${release} COMMAND client_${release})
  set_tests_properties(abi.client_${release} PROPERTIES LABELS cpu)
endforeach()
