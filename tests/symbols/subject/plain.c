extern volatile int sink;

__attribute__((always_inline)) static inline int inner(int n) {
    sink = n;
    return sink + 1;
}

__attribute__((noinline)) int __library_internal(int n) {
    return inner(n) * inner(n + 1);
}

int friendly(int n) __attribute__((alias("__library_internal")));

__attribute__((noinline)) static int unexported(int n) {
    for (int i = 0; i < n; i++)
        sink = friendly(i);
    return sink;
}

__attribute__((noinline)) int plain_c(int n) {
    return unexported(n) + 1;
}
