tracekit_test(text text_test.c)
tracekit_test(command command_test.c planted.c)
tracekit_test(report report_test.c planted.c)
tracekit_test(run run_test.c planted.c)
tracekit_test(manual manual_test.c)

tracekit_host(run_plain plain_host.c UNLINKED)
tracekit_host(run_scoped scoped_host.c)

foreach(test command report run manual)
  add_dependencies(${test}_test tracekit_command)
endforeach()
add_dependencies(run_test host_run_plain host_run_scoped)
