/* An unmodified C program. Its argument chooses what it does; it fails if an allocator misbehaves.
 */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static
#define REQUIRE(condition) ((condition) ? (void)0 : exit(__LINE__))

extern void *early_block;
static void *volatile kept[2];
static volatile size_t too_much = SIZE_MAX / 2, nothing;

/* Ten allocations, of 11,111 bytes in all. */
FUNCTION void use_each_function(void) {
    void *aligned = NULL;
    REQUIRE(posix_memalign(&aligned, 256, 1000) == 0);
    void *blocks[] = {aligned,
                      malloc(nothing),
                      calloc(10, 10),
                      realloc(realloc(NULL, 1), 8000),
                      reallocarray(NULL, 5, 2),
                      aligned_alloc(64, 640),
                      memalign(128, 360),
                      valloc(500),
                      valloc(500)};
    REQUIRE((uintptr_t)aligned % 256 == 0 && malloc_usable_size(blocks[3]) >= 8000);
    errno = EDOM;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    free(NULL);
    REQUIRE(errno == EDOM);
}

FUNCTION void fail_to_allocate(void) {
    void *aligned = NULL;
    REQUIRE(!malloc(too_much) && errno == ENOMEM);
    REQUIRE(!calloc(too_much, 4) && !reallocarray(NULL, too_much, 4));
    REQUIRE(posix_memalign(&aligned, 3, 8) == EINVAL);
}

FUNCTION void fail_to_grow(void) {
    kept[0] = malloc(777);
    REQUIRE(!realloc(kept[0], too_much));
}

FUNCTION void shrink_to_nothing(void) {
    kept[1] = malloc(50);
    free(realloc(kept[1], nothing));
}

/* Each frees blocks that the others made. */
FUNCTION void *swap_blocks(void *unused) {
    static void *shared;
    for (int i = 0; i < 20000; i++) {
        void *block = __atomic_exchange_n(&shared, malloc(2000), __ATOMIC_ACQ_REL);
        free(realloc(block, 4000));
    }
    free(__atomic_exchange_n(&shared, NULL, __ATOMIC_ACQ_REL));
    return unused;
}

static void use_threads_and_fork(void) {
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, swap_blocks, NULL));
    for (int i = 0, status; i < 3; i++) {
        pid_t child = fork();
        if (!child) {
            use_each_function();
            _exit(0);
        }
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

FUNCTION void free_twice(void) {
    kept[0] = malloc(24);
    free(kept[0]);
    free(kept[0]); /* NOLINT(clang-analyzer-unix.Malloc): the fault under test */
}

static int run_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "use_operators") : NULL;
    return run ? run() : 1;
}

int main(int count, char **arguments) {
    const char *what = count > 1 ? arguments[1] : "";
    REQUIRE(early_block && !dlerror());
    if (!strcmp(what, "plugin") && count > 2)
        return run_plugin(arguments[2]);
    if (!strcmp(what, "free-twice"))
        free_twice();
    use_each_function();
    fail_to_allocate();
    fail_to_grow();
    shrink_to_nothing();
    use_threads_and_fork();
    return 0;
}
