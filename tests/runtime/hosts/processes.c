#include "host.h"

#include <sys/syscall.h>
#include <sys/wait.h>

static void in_parent(void) {
    REPEAT_SCOPE("parent", 1000);
}

static void in_child(void) {
    REPEAT_SCOPE("child", 5000);
}

static void wait_for(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void forks(void) {
    in_parent();
    pid_t child;
    {
        TRACEKIT_SCOPE("across the fork");
        child = fork();
    }
    if (child == 0) {
        in_child();
        exit(0);
    }
    wait_for(child);
    in_parent();
    printf("%d", child);
}

static void forks_without_handlers(void) {
    in_parent();
    pid_t child = _Fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    wait_for(child);
    in_parent();
}

static void runs_other_programs(void) {
    pid_t child = fork();
    if (child == 0)
        execl("/bin/true", "true", NULL);
    wait_for(child);
    in_parent();
}

/* The child starts only once the parent has gone, in another folder. */
static void spawns(void) {
    char command[512], self[256] = "";
    EXPECT(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    snprintf(
        command, sizeof command,
        "(mkdir elsewhere; cd elsewhere; while [ ! -e ../gone ]; do sleep 0.01; done; %s in_child; : > ../done) &",
        self);
    EXPECT(system(command) == 0); /* NOLINT(cert-env33-c) */
    in_parent();
}

static void *outlive_main(void *unused) {
    usleep(300000);
    in_child();
    return unused;
}

static void main_thread_exits(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_detach(thread);
    pthread_exit(NULL);
}

int main(int argc, char **argv) {
    SCENARIO(in_parent);
    SCENARIO(in_child);
    SCENARIO(forks);
    SCENARIO(forks_without_handlers);
    SCENARIO(runs_other_programs);
    SCENARIO(spawns);
    SCENARIO(main_thread_exits);
    return 0;
}
