#include "host.h"
#include "load.h"

#include <semaphore.h>

static void *brief_thread(void *unused) {
    TRACEKIT_SCOPE("brief");
    return unused;
}

/* Frame 100 is by far the slowest, and frame 200 the next. */
static void game(void) {
    TRACEKIT_SCOPE("session");
    long early_kib = 0;
    for (int frame = 0; frame <= 3000; frame++) {
        REPEAT_SCOPE("particle", PARTICLES);
        if (frame == 100 || frame == 200) {
            TRACEKIT_SCOPE("load asset");
            usleep(frame == 100 ? 900000 : 600000);
        }
        run_threads(brief_thread, 3);
        TRACEKIT_FRAME();
        if (frame == 1000)
            early_kib = status_of("VmRSS:");
        if (frame == 2000) {
            printf("%ld", status_of("VmRSS:") - early_kib);
            EXPECT(tracekit_save("saved", NULL));
        }
    }
}

static sem_t parked, released;

static void park(void *unused) {
    (void)unused;
    sem_post(&parked);
    sem_wait(&released);
}

static void *linger(void *key) {
    pthread_setspecific(*(pthread_key_t *)key, key);
    return brief_thread(NULL);
}

/* Far more threads than the ring has blocks, each held in a destructor that runs after tracekit's.
 */
static void lingering(void) {
    pthread_t threads[LINGERING_THREADS];
    pthread_key_t key;
    EXPECT(!sem_init(&parked, 0, 0) && !sem_init(&released, 0, 0) &&
           !pthread_key_create(&key, park));
    for (int i = 0; i < LINGERING_THREADS; i++)
        EXPECT(!pthread_create(&threads[i], NULL, linger, &key) && !sem_wait(&parked));
    for (int i = 0; i < LINGERING_THREADS; i++)
        sem_post(&released);
    for (int i = 0; i < LINGERING_THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    SCENARIO(game);
    SCENARIO(lingering);
    return 0;
}
