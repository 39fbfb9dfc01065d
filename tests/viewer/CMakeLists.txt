if(NOT TARGET tracekit_viewer)
  return()
endif()

add_executable(viewer_plant plant.c)
target_link_libraries(viewer_plant PRIVATE test_support)
tracekit_host(viewer_live live_host.c)

foreach(name guards answers)
  tracekit_test(viewer_${name} ${name}_test.c client.c)
  add_dependencies(viewer_${name}_test viewer_plant tracekit_command)
endforeach()

find_program(TRACEKIT_NODE node)
if(TRACEKIT_NODE)
  add_test(NAME viewer_page
    COMMAND ${TRACEKIT_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/page_test.js ${PROJECT_BINARY_DIR})
else()
  add_test(NAME viewer_page COMMAND ${CMAKE_COMMAND} -E echo "SKIP the viewer's page: no node")
endif()
