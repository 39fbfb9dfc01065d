# What the commands are built from. Tests and benchmarks link it too.
file(GLOB framework CONFIGURE_DEPENDS *.c */*.c)
list(FILTER framework EXCLUDE REGEX "/tools/(main\\.c|(commands|viewer)/[^/]*)$")
add_library(tracekit_tools STATIC ${framework})
target_link_libraries(tracekit_tools PUBLIC tracekit_reading)

file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
add_executable(tracekit_command main.c ${commands})
set_target_properties(tracekit_command PROPERTIES OUTPUT_NAME tracekit)
target_link_libraries(tracekit_command PRIVATE tracekit_tools)
# `tracekit run` finds the libraries that it preloads from its own place.
target_compile_definitions(tracekit_tools PRIVATE
  LIBRARY_FOLDER="${tracekit_programs_to_libraries}" LIBRARY_NAME="$<TARGET_SONAME_FILE_NAME:tracekit>")
add_dependencies(tracekit_command tracekit tracekit_memory)
tracekit_source_settings(tracekit_tools)
tracekit_source_settings(tracekit_command)
tracekit_install_program(tracekit_command)

tracekit_add_folders(viewer)

# The command writes its own man page and completion scripts, so it must be able to run here.
function(tracekit_manual format file destination)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${file})
  add_custom_command(OUTPUT ${path} DEPENDS tracekit_command
    COMMAND tracekit_command manual --format ${format} > ${path} VERBATIM)
  add_custom_target(tracekit_${format} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()

if(TRACEKIT_INSTALL AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  tracekit_manual(man tracekit.1 ${CMAKE_INSTALL_MANDIR}/man1)
  tracekit_manual(bash tracekit ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  tracekit_manual(zsh _tracekit ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
  tracekit_manual(fish tracekit.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()
