/* The same workloads under Tracy, whose capture tool must be connected. Usage: tracy_scopes
 * WORKLOAD */
#include "bench/measure.h"
#include "workloads.h"

#include <cstring>
#include <tracy/Tracy.hpp>
#include <unistd.h>

#define SCOPE ZoneScopedN
#define SHAPE with_zones
#include "shape.h"

int main(int argc, char **argv) {
    static double times[BURSTS];
    uint64_t state = 1;
    if (argc != 2)
        return 2;
    while (!TracyIsConnected)
        usleep(1000);
    if (strcmp(argv[1], "paced") == 0) {
        for (double &time : times) {
            usleep(4000);
            double begin = now_ns();
            state = with_zones(BURST / SCOPES_PER_ROUND, state, false);
            time = (now_ns() - begin) / BURST;
        }
        print_row("Paced: a scope", median(times, BURSTS), "ns", 0);
    } else if (strcmp(argv[1], "empty") == 0) {
        double begin = now_ns();
        with_zones(SCOPES / SCOPES_PER_ROUND, state, false);
        print_row("Empty: a scope", (now_ns() - begin) / SCOPES, "ns", 0);
    } else {
        with_zones(SCOPES / SCOPES_PER_ROUND, state, true);
    }
}
