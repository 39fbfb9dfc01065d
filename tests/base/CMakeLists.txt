tracekit_test(base base_test.c)
