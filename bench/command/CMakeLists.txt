tracekit_bench(time_command time_command.c)
