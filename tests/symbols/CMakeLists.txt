tracekit_test(symbols_matrix matrix_test.c subject.c)
tracekit_test(symbols_files files_test.c subject.c)
