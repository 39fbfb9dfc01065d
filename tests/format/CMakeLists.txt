tracekit_test(nesting nesting_test.c)
tracekit_test(damage damage_test.c)
tracekit_test(versions versions_test.c)
