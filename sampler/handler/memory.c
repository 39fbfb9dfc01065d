#include "sampler/handler/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool kernel_will_not_copy;

/* The kernel reads the new signal mask before it rejects the request. */
static bool is_readable(uint64_t page) {
    return page && syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) && errno == EINVAL;
}

/* For sandboxes and emulators. Unlike the kernel's copy, it can lose a race with munmap. */
static size_t test_and_copy(char *out, uint64_t address, size_t size) {
    size_t done = 0;
    while (done < size && is_readable((address + done) & -(uint64_t)TK_SMALLEST_PAGE)) {
        do {
            bool whole_word = (address + done) % 8 == 0 && size - done >= 8;
            if (whole_word)
                *(tk_word *)(out + done) = *(const volatile tk_word *)(address + done);
            else
                out[done] = *(const volatile char *)(address + done);
            done += whole_word ? 8 : 1;
        } while (done < size && (address + done) % TK_SMALLEST_PAGE);
    }
    return done;
}

size_t tk_peek(void *out, uint64_t address, size_t size) {
    if (!__atomic_load_n(&kernel_will_not_copy, __ATOMIC_RELAXED)) {
        struct iovec to = {out, size}, from = {(void *)address, size};
        /* By thread, since the process's first thread may have ended. */
        long done = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1L, &from, 1L, 0L);
        if (done >= 0 || errno == EFAULT || errno == ENOMEM)
            return done < 0 ? 0 : (size_t)done;
        __atomic_store_n(&kernel_will_not_copy, true, __ATOMIC_RELAXED);
    }
    return test_and_copy(out, address, size);
}

bool tk_view_move(struct tk_stack_view *view, uint64_t address) {
    if (!view->window)
        return false;
    /* A frame's saved registers are read in no fixed order, so it starts a little lower. */
    uint64_t page = address & -(uint64_t)TK_SMALLEST_PAGE;
    uint64_t low = address - page > 256 ? (address - 256) & -(uint64_t)8 : page;
    tk_view_set(view, low, view->window, tk_peek(view->window, low, page + TK_WINDOW_SIZE - low));
    return address - low < view->words_end;
}

void *tk_raw_pages(size_t size) {
    long pages = syscall(SYS_mmap, NULL, size, (long)(PROT_READ | PROT_WRITE),
                         (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK), -1L, 0L);
    if (pages == -1)
        return NULL;
    syscall(SYS_madvise, pages, size, MADV_NOHUGEPAGE);
    return (void *)pages;
}
