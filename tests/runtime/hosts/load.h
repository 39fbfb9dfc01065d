/* The sizes of the largest workloads, for the programs here and for the tests that count their
 * events. ThreadSanitizer makes each event far dearer, so it gets fewer. */
#ifndef TK_TESTS_RUNTIME_LOAD_H
#define TK_TESTS_RUNTIME_LOAD_H

#ifdef __SANITIZE_THREAD__
enum { NAMED_SCOPES = 100000, FLOOD_ROUNDS = 50000, PARTICLES = 500, SNAPSHOTS = 30 };
#else
enum { NAMED_SCOPES = 3000000, FLOOD_ROUNDS = 1000000, PARTICLES = 3000, SNAPSHOTS = 200 };
#endif
enum { LINGERING_THREADS = 200, HANDOVERS = FLOOD_ROUNDS };
enum { FLOOD_THREADS = 6, FLOOD_SCOPES = 1 + FLOOD_THREADS * FLOOD_ROUNDS * 3 };

#endif
