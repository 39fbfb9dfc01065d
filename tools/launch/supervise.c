/* Standing between a program and its caller without either noticing. */
#include "tools/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the program inherits from our caller. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

__attribute__((noreturn)) static void become_program(const char *path, const char *const *words,
                                                     const struct inheritance *inherited,
                                                     pid_t parent, int failure_pipe) {
    /* SIGKILL cannot be caught and passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(path, (char *const *)words);
    int cause = errno;
    _exit(write(failure_pipe, &cause, sizeof cause) < 0 ? 126 : 127);
}

/* -1, with errno set, if the program could not be started. */
static pid_t start(const char *path, const char *const *words,
                   const struct inheritance *inherited) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_program(path, words, inherited, parent, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (child > 0 && read(ends[0], &cause, sizeof cause) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(ends[0]);
    errno = cause;
    return child;
}

/* The other end of a pipe must see it close when the program closes it. */
static void let_go_of_streams(void) {
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

/* A terminal signals the whole process group, the program included. Its hang-up is the exception:
 * that goes to the session's leader alone. */
static bool is_for_program(const siginfo_t *signal, pid_t child) {
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_code <= 0 && signal->si_pid != child;
}

static void suffer(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static int wait_for(pid_t child, const sigset_t *all) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        int number = sigwaitinfo(all, &signal);
        if (number > 0 && is_for_program(&signal, child)) {
            if (signal.si_code == SI_QUEUE)
                sigqueue(child, number, signal.si_value);
            else
                kill(child, number);
        }
        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
            suffer(number); /* so that the shell sees its job stop */
    }
    return status;
}

bool supervise(const char *path, const char *const *words, int *status) {
    struct inheritance inherited;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    pid_t child = start(path, words, &inherited);
    if (child < 0)
        return !fail("cannot run %s: %s", words[0],
                     errno == ENOENT ? "its interpreter or loader is missing" : strerror(errno));
    let_go_of_streams();
    *status = wait_for(child, &all);

    /* Signals that came meanwhile were for the program. From here, a person may interrupt us. */
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        ;
    sigaddset(&inherited.mask, SIGPIPE);
    sigaddset(&inherited.mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    return true;
}

int end_like_program(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    signal(WTERMSIG(status), SIG_DFL);
    suffer(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
