/* Uses each of the recording macros, as C and as C++, so that their expansions are checked too. */
#include <tracekit/tracekit.h>

static int play(int level, const char *name) {
    TRACEKIT_FUNCTION();
    TRACEKIT_SCOPE("outer");
    for (int i = 0; i < level; i++) {
        TRACEKIT_SCOPE(name);
        TRACEKIT_SCOPE_IN("physics", "step", 0xff8000);
        TRACEKIT_FUNCTION_IN("physics", 0);
        TRACEKIT_VALUE(i);
        TRACEKIT_TEXT(name);
        TRACEKIT_TEXT_SIZED(name, 2);
    }
    if (level)
        TRACEKIT_BEGIN("cull");
    else
        TRACEKIT_BEGIN_IN("render", name, 1);
    TRACEKIT_NEXT("sort");
    TRACEKIT_NEXT_IN("render", "draw", 2);
    TRACEKIT_END();
    return level;
}

static void share(uint64_t id, size_t size) {
    static char block[16];
    TRACEKIT_ALLOC(block, size);
    TRACEKIT_FREE(block);
    TRACEKIT_ALLOC_IN("gpu", id, size);
    TRACEKIT_FREE_IN("gpu", id);
    TRACEKIT_POOL_RESET("gpu");
    TRACEKIT_LOCK_WAIT("assets", block);
    TRACEKIT_LOCK_ACQUIRED("assets", block);
    TRACEKIT_LOCK_RELEASE(block);
    TRACEKIT_FLOW_SUBMIT("job", id);
    TRACEKIT_FLOW_BEGIN(id);
    TRACEKIT_FLOW_END(id);
    TRACEKIT_FIBER_ENTER(id, "fiber");
    TRACEKIT_FIBER_LEAVE();
}

int main(int count, char **words) {
    tracekit_error error;
    TRACEKIT_THREAD_NAME(words[0]);
    tracekit_enable_group("physics", count > 1);
    share(1, 16);
    TRACEKIT_COUNTER("entities", play(count, words[0]));
    TRACEKIT_COUNTER("load", 0.5F);
    TRACEKIT_COUNTER_BYTES("heap", sizeof error);
    TRACEKIT_MESSAGE("hello");
    TRACEKIT_MESSAGE_SIZED("hello", 2);
    TRACEKIT_FRAME();
    TRACEKIT_FRAME_NAMED("tick");
    tracekit_pause();
    tracekit_resume();
    if (tracekit_is_recording() && !tracekit_save("copy.tracekit", &error))
        return 1;
    tracekit_stop();
    return play(0, "") != 0;
}
