# test_command itself is made with the other suites.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " launcher)
target_compile_definitions(test_command PRIVATE LAUNCHER="${launcher}")
target_link_libraries(test_command PRIVATE tpcgpu_raw)
add_dependencies(test_command tpcgpu_command)

# To bring the page up to date: tpcgpu settings --markdown > docs/settings.md
add_test(NAME command.settings_page COMMAND sh -c
  "${launcher} '$<TARGET_FILE:tpcgpu_command>' settings --markdown | diff '${PROJECT_SOURCE_DIR}/docs/settings.md' -")

add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
add_test(NAME examples.find_clusters COMMAND find_clusters)
add_test(NAME examples.clusterize_pages COMMAND clusterize_pages)
add_test(NAME examples.compress_clusters COMMAND compress_clusters)
set_tests_properties(examples.find_clusters PROPERTIES
  PASS_REGULAR_EXPRESSION "^2 clusters.*row 10: pad 20.25, time 100.00, charge 160")
set_tests_properties(examples.clusterize_pages PROPERTIES
  PASS_REGULAR_EXPRESSION "^2 clusters from 4 digits.*skipped for their channel: 1")
set_tests_properties(examples.compress_clusters PROPERTIES
  PASS_REGULAR_EXPRESSION "all 54720 clusters came back")
set_tests_properties(command.settings_page examples.find_clusters examples.clusterize_pages
  examples.compress_clusters
  PROPERTIES LABELS cpu ENVIRONMENT TPCGPU_BACKEND=cpu FAIL_REGULAR_EXPRESSION Sanitizer)

# The examples once more, as a project of their own beside an installation.
if(NOT CMAKE_CROSSCOMPILING AND NOT TPCGPU_SANITIZE)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  add_test(NAME examples.install
    COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME examples.installed COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${PROJECT_SOURCE_DIR}/examples ${prefix}/examples
    --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix}
    --test-command sh -c "./find_clusters && ./compress_clusters && ../bin/tpcgpu info")
  set_tests_properties(examples.install PROPERTIES LABELS cpu FIXTURES_SETUP installation)
  set_tests_properties(examples.installed PROPERTIES
    LABELS cpu FIXTURES_REQUIRED installation ENVIRONMENT TPCGPU_BACKEND=cpu)
endif()
