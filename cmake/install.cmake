# What is installed. Every path is relative to the prefix, so an installed tree can be moved.

include(CMakePackageConfigHelpers)

file(RELATIVE_PATH tracekit_programs_to_libraries
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# Installs a program that finds the shared library from its own place.
function(tracekit_install_program target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${tracekit_programs_to_libraries}")
  if(TRACEKIT_INSTALL)
    install(TARGETS ${target})
  endif()
endfunction()

# Installs a library that sits beside libtracekit.so, and may need it.
function(tracekit_install_library target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
  if(TRACEKIT_INSTALL)
    install(TARGETS ${target} EXPORT tracekit LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

if(NOT TRACEKIT_INSTALL)
  return()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tracekit)
install(TARGETS tracekit tracekit_static tracekit_headers tracekit_tracy EXPORT tracekit)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT tracekit NAMESPACE tracekit:: FILE tracekit-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tracekit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tracekit-config-version.cmake DESTINATION ${package_folder})

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_headers ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN tracekit_link_flags " " link_flags)
foreach(package tracekit tracekit-static)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
