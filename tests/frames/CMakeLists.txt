# The benchmarks use these too.
add_library(planted_games STATIC planted_game.c planted_truth.c scores.c simple_run.c)
target_link_libraries(planted_games PUBLIC test_support)
tracekit_host(hitching_game hitching_game.c)
tracekit_host(noisy_loop noisy_loop.c)

foreach(part statistics hitches compare commands unusual recorded)
  tracekit_test(frames_${part} ${part}_test.c)
  target_link_libraries(frames_${part}_test PRIVATE planted_games)
endforeach()
add_dependencies(frames_commands_test tracekit_command)
add_dependencies(frames_recorded_test tracekit_command tracekit-demo minimal minimal-cpp
  host_hitching_game host_noisy_loop)
add_dependencies(frames_unusual_test tracekit_command)

# Other tests on the same cores would add hitches of their own.
set_tests_properties(frames_recorded PROPERTIES RUN_SERIAL ON)
