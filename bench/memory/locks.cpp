// What recording adds to an uncontended lock, beside a scope. Run it with TRACEKIT_OUT set. The
// work comes in bursts with a sleep between, as frames do.
#include "bench/measure.h"

#include <mutex>
#include <pthread.h>
#include <thread>
#include <tracekit/tracekit.h>
#include <unistd.h>

template <class Work> static double time_each(Work work) {
    enum { BURSTS = 201, BURST = 4096 };
    double times[BURSTS];
    for (double &time : times) {
        const double begin = now_ns();
        for (int i = 0; i < BURST; i++)
            work();
        time = (now_ns() - begin) / BURST;
        usleep(2000);
    }
    return median(times, BURSTS);
}

int main() {
    static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
    static tracekit_lockable<std::mutex> wrapped{"wrapped"};
    // Until there has been a second thread, glibc's locks take a short cut.
    std::thread([] {}).join();
    const double scope = time_each([] { TRACEKIT_SCOPE("scope"); });
    const double bare = time_each([] {
        pthread_mutex_lock(&plain);
        pthread_mutex_unlock(&plain);
    });
    const double macros = time_each([] {
        TRACEKIT_MUTEX_LOCK("plain", &plain);
        TRACEKIT_MUTEX_UNLOCK(&plain);
    });
    const double wrapper = time_each([] {
        wrapped.lock();
        wrapped.unlock();
    });
    print_row("A scope", scope, "ns", 0);
    print_row("An uncontended lock and unlock, not recorded", bare, "ns", 0);
    print_row("Added by TRACEKIT_MUTEX_LOCK and _UNLOCK", (macros - bare) / scope, "scopes", 1.25);
    print_row("Added by tracekit_lockable", (wrapper - bare) / scope, "scopes", 1.25);
    return 0;
}
