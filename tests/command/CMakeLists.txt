# test_command itself is made with the other suites.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " launcher)
target_compile_definitions(test_command PRIVATE LAUNCHER="${launcher}")
target_link_libraries(test_command PRIVATE tpcgpu_raw)
add_dependencies(test_command tpcgpu_command)

# To bring the page up to date: tpcgpu settings --markdown > docs/settings.md
add_test(NAME command.settings_page COMMAND sh -c
  "${launcher} '$<TARGET_FILE:tpcgpu_command>' settings --markdown | diff '${PROJECT_SOURCE_DIR}/docs/settings.md' -")
set_tests_properties(command.settings_page PROPERTIES
  LABELS cpu ENVIRONMENT TPCGPU_BACKEND=cpu FAIL_REGULAR_EXPRESSION Sanitizer)
