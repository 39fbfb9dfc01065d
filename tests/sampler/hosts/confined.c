/* confined user|sandbox COMMAND...: runs a command with no privileges. In the sandbox, as in many
 * containers, perf_event_open and process_vm_readv fail too. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments) {
    if (count < 3)
        return 2;
    /* This fails for an ordinary user, who has nothing to give up. */
    prctl(PR_SET_SECUREBITS, SECBIT_NOROOT);
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {0};
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    /* An emulator has neither those calls nor filters. */
    int sandbox = strcmp(arguments[1], "sandbox") == 0 && !getenv("QEMU_LD_PREFIX");
    if (syscall(SYS_capset, &header, none) == 0 &&
        prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
        (!sandbox || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0))
        execvp(arguments[2], arguments + 2);
    perror("confined");
    return 2;
}
