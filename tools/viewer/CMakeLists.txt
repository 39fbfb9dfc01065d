# Only libmicrohttpd's header is needed here: the library is loaded when the viewer starts.
pkg_check_modules(tracekit_http libmicrohttpd>=0.9.71)
if(NOT tracekit_http_FOUND)
  message(STATUS "tracekit view is left out: it needs libmicrohttpd (on Debian, libmicrohttpd-dev)")
  return()
endif()

file(GLOB_RECURSE page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT assets.c DEPENDS embed.cmake ${page}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=assets.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tracekit_viewer STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
tracekit_source_settings(tracekit_viewer)
target_include_directories(tracekit_viewer PRIVATE ${tracekit_http_INCLUDE_DIRS})
target_compile_definitions(tracekit_viewer INTERFACE TK_HAS_VIEWER)
target_link_libraries(tracekit_viewer PUBLIC tracekit_tools)
target_link_libraries(tracekit_command PRIVATE tracekit_viewer)
