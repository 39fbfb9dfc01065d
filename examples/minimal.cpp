// TRACEKIT_SAMPLE_HZ=1000 ./minimal-cpp && tracekit report minimal-cpp.tracekit
#include <algorithm>
#include <random>
#include <tracekit/tracekit.h>
#include <vector>

static void sort_by_depth(std::vector<unsigned> &depths) {
    TRACEKIT_FUNCTION();
    std::sort(depths.begin(), depths.end());
}

int main() {
    std::vector<unsigned> depths(50000);
    for (unsigned frame = 0; frame < 60; frame++) {
        std::generate(depths.begin(), depths.end(), std::minstd_rand(frame + 1));
        sort_by_depth(depths);
        TRACEKIT_COUNTER("sprites", depths.size());
        TRACEKIT_FRAME();
    }
}
