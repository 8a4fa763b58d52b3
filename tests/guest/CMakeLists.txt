# localedef says 1 for its warnings, about the categories that the locale leaves out.
find_program(LOCALEDEF localedef REQUIRED)
set(locale ${CMAKE_CURRENT_BINARY_DIR}/../data/locales/comma)
add_custom_command(OUTPUT ${locale}/LC_NUMERIC DEPENDS comma.locale ascii.charmap
  COMMAND ${CMAKE_COMMAND} -E make_directory ${locale}
  COMMAND ${LOCALEDEF} --quiet --force -i ${CMAKE_CURRENT_SOURCE_DIR}/comma.locale
    -f ${CMAKE_CURRENT_SOURCE_DIR}/ascii.charmap ${locale}
    || test -f ${locale}/LC_NUMERIC)
add_custom_target(tpcgpu_comma_locale DEPENDS ${locale}/LC_NUMERIC)
add_dependencies(test_guest tpcgpu_comma_locale)
target_link_libraries(test_guest PRIVATE tpcgpu_pipeline Threads::Threads ${CMAKE_DL_LIBS})
