find_package(PkgConfig REQUIRED)
pkg_check_modules(Check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(Crypto REQUIRED IMPORTED_TARGET libcrypto)
find_program(XZ xz REQUIRED)

tpcgpu_glob(archives tests/data *.xz)
foreach(archive ${archives})
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${archive})
  cmake_path(REMOVE_EXTENSION name LAST_ONLY)
  cmake_path(GET name PARENT_PATH folder)
  add_custom_command(OUTPUT ${name} DEPENDS ${archive}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${XZ} -dc ${archive} > ${name})
  list(APPEND unpacked ${name})
endforeach()

# Each folder with a suite.c is one Check suite, which support/main.c runs on one back end.
tpcgpu_glob(support_sources tests/support *.c)
add_library(tpcgpu_test_support OBJECT ${support_sources} ${unpacked})
target_include_directories(tpcgpu_test_support PUBLIC .)
target_link_libraries(tpcgpu_test_support PUBLIC tpcgpu tpcgpu_simulate
  PkgConfig::Check PkgConfig::Crypto m)

option(TPCGPU_EMULATE_32 "Emulate waves of 32 lanes as well as 64" ON)
set(emulators emu64)
if(TPCGPU_EMULATE_32)
  list(PREPEND emulators emu32)
endif()

enable_language(CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(emulator)
add_subdirectory(plugins)

# The tests NAME.cpu, NAME.avx2 and so on, of a command that takes the back end last. Only those
# that need certain hardware may be skipped.
function(add_runs name)
  foreach(backend cpu cuda hip ${emulators})
    add_test(NAME ${name}.${backend} COMMAND ${ARGN} ${backend})
    set_tests_properties(${name}.${backend} PROPERTIES LABELS ${backend})
  endforeach()
  foreach(isa baseline avx2 avx512)
    add_test(NAME ${name}.${isa} COMMAND ${ARGN} cpu)
    set_tests_properties(${name}.${isa} PROPERTIES
      LABELS ${isa} ENVIRONMENT "TPCGPU_CPU_ISA=${isa};CK_EXCLUDE_TAGS=large")
  endforeach()
  foreach(emulator ${emulators})
    set_tests_properties(${name}.${emulator} PROPERTIES ENVIRONMENT CK_EXCLUDE_TAGS=large)
  endforeach()
  set_tests_properties(${name}.cuda ${name}.hip ${name}.avx2 ${name}.avx512 PROPERTIES
    SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "^tpcgpu: back end [a-z]+ is not usable")
endfunction()

tpcgpu_glob(suites tests suite.c)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  tpcgpu_glob(sources tests/${name} *.c)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE tpcgpu_test_support)
  add_runs(${name} test_${name})
endforeach()
pkg_check_modules(Zlib REQUIRED IMPORTED_TARGET zlib)
target_link_libraries(test_o2 PRIVATE tpcgpu_common PkgConfig::Zlib) # for the format's constants

# What the suite of raw pages shares with the fuzzer, and with the pipeline.
tpcgpu_glob(judge_sources tests/raw_judge *.c)
add_library(tpcgpu_raw_judge STATIC ${judge_sources} fuzz/pages/input.c)
target_include_directories(tpcgpu_raw_judge PUBLIC .)
target_link_libraries(tpcgpu_raw_judge PUBLIC tpcgpu_raw)
target_link_libraries(test_raw PRIVATE tpcgpu_raw_judge)
target_link_libraries(test_api PRIVATE PkgConfig::Zlib)
add_subdirectory(fuzz)
add_subdirectory(pipeline)
add_subdirectory(guest)
add_subdirectory(load)

tpcgpu_glob(plain_sources tests/archive_oracle *.c)
add_library(tpcgpu_archive_oracle STATIC ${plain_sources})
target_include_directories(tpcgpu_archive_oracle PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tpcgpu_archive_oracle PUBLIC PkgConfig::Zlib m)
target_link_libraries(test_archive PRIVATE tpcgpu_archive_oracle)
target_sources(test_archive PRIVATE tpc_fit/flight.c tpc_fit/sample.c) # for true helices

add_runs(selftest tpcgpu_command selftest --backend)

add_subdirectory(abi)
add_subdirectory(command)
add_subdirectory(examples)
add_subdirectory(external)
add_subdirectory(huge)
add_subdirectory(python)
target_include_directories(test_its PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_include_directories(test_tpc_fit PRIVATE ${PROJECT_SOURCE_DIR}/backends)
