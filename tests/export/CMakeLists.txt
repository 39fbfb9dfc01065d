tracekit_test(export_stacks stacks_test.c planted.c decode.c)
tracekit_test(export_timeline timeline_test.c planted.c decode.c facts.c)
tracekit_test(export_perfparser perfparser_test.c planted.c)
tracekit_test(export_output output_test.c planted.c)
add_dependencies(export_output_test tracekit_command)

# Writes the planted profile for ./consumers.
add_executable(export_plant plant.c planted.c)
target_link_libraries(export_plant PRIVATE test_support)
