# The targets that are headers alone. Where tracekit does not run, they are all that there is.

# For a program that is built with TRACEKIT_DISABLE.
add_library(tracekit_headers INTERFACE)
add_library(tracekit::headers ALIAS tracekit_headers)
set_target_properties(tracekit_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(tracekit_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# In place of Tracy::TracyClient.
add_library(tracekit_tracy INTERFACE)
add_library(tracekit::tracy ALIAS tracekit_tracy)
set_target_properties(tracekit_tracy PROPERTIES EXPORT_NAME tracy)
foreach(folder tracekit/compat tracekit/compat/tracy)
  target_include_directories(tracekit_tracy INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/${folder}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${folder}>)
endforeach()
target_compile_definitions(tracekit_tracy INTERFACE TRACY_ENABLE)
target_link_libraries(tracekit_tracy INTERFACE tracekit::tracekit)

# The same test as in include/tracekit/api.h.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64|aarch64|arm64)$")
  set(tracekit_is_supported TRUE)
else()
  set(tracekit_is_supported FALSE)
  message(STATUS "tracekit needs 64-bit Linux on x86 or Arm; here its macros compile to nothing")
  add_library(tracekit::tracekit ALIAS tracekit_headers)
  add_library(tracekit::static ALIAS tracekit_headers)
endif()
