/* Threads come and go, plugins reload, exceptions fly and children fork, all under fast sampling.
 * Fails unless memory and descriptors are flat by the end. Usage: soak SECONDS PLUGIN PLUGIN */
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <tracekit/tracekit.h>
#include <unistd.h>
#include <vector>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int readings = 20;
std::atomic<bool> running{true};
std::atomic<long> threads, reloads, throws, forks;

void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "soak: %s\n", what);
        _exit(1);
    }
}

void work(int steps) {
    TRACEKIT_FUNCTION();
    for (volatile int i = 0; i < steps; i = i + 1) {
    }
}

void churn_threads() {
    std::thread(work, 100000).join();
    TRACEKIT_FRAME();
    threads++;
}

void throw_from(int depth) {
    TRACEKIT_FUNCTION();
    if (!depth)
        throw std::runtime_error("expected");
    throw_from(depth - 1);
}

void throw_and_catch() {
    try {
        throw_from(10);
    } catch (const std::runtime_error &) {
        throws++;
    }
}

void reload(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    require(plugin, "dlopen failed");
    for (int i = 0; i < 200; i++)
        reinterpret_cast<void (*)()>(dlsym(plugin, "mod_update"))();
    dlclose(plugin);
    reloads++;
}

void fork_child() {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        execle("/bin/true", "true", nullptr, std::array<char *, 1>{}.data());
        _exit(1);
    }
    require(waitpid(child, &status, 0) == child && status == 0, "a child failed");
    forks++;
}

struct Reading {
    long memory_kib, descriptors, mappings;
};

long count_entries(const fs::path &folder) {
    std::error_code gone;
    return std::distance(fs::directory_iterator(folder, gone), {});
}

Reading take_reading() {
    Reading reading{0, count_entries("/proc/self/fd"), 0};
    std::ifstream("/proc/self/statm") >> reading.memory_kib >> reading.memory_kib;
    reading.memory_kib *= getpagesize() / 1024;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        reading.mappings++;
    /* tracekit's own threads have tables of their own. */
    for (const auto &task : fs::directory_iterator("/proc/self/task")) {
        std::string name;
        std::ifstream(task.path() / "comm") >> name;
        if (name.rfind("tracekit", 0) == 0)
            reading.descriptors += count_entries(task.path() / "fd");
    }
    return reading;
}

/* The least of the last quarter's readings against the most of the second's. */
bool is_flat(const std::vector<Reading> &all, long Reading::*field, long slack) {
    auto less = [field](const Reading &a, const Reading &b) { return a.*field < b.*field; };
    return (*std::min_element(all.end() - readings / 4, all.end(), less)).*field <=
           (*std::max_element(all.begin() + readings / 4, all.begin() + readings / 2, less)).*
                   field +
               slack;
}

template <class Step> std::thread repeat(Step step) {
    return std::thread([step] {
        for (; running; std::this_thread::sleep_for(1ms))
            step();
    });
}

} // namespace

int main(int argc, char **argv) {
    require(argc == 4, "usage: soak SECONDS PLUGIN PLUGIN");
    std::thread workers[] = {repeat(churn_threads), repeat(throw_and_catch), repeat(fork_child),
                             repeat([argv] { reload(argv[2 + reloads % 2]); })};
    std::vector<Reading> all;
    printf("memory KiB  descriptors  mappings\n");
    for (int i = 0; i < readings; i++) {
        std::this_thread::sleep_for(1000ms * strtol(argv[1], nullptr, 10) / readings);
        all.push_back(take_reading());
        printf("%10ld  %11ld  %8ld\n", all.back().memory_kib, all.back().descriptors,
               all.back().mappings);
        fflush(stdout);
    }
    running = false;
    for (std::thread &worker : workers)
        worker.join();
    printf("%ld threads, %ld reloads, %ld throws, %ld forks\n", threads.load(), reloads.load(),
           throws.load(), forks.load());
    require(tracekit_is_recording(), "recording ended");
    require(is_flat(all, &Reading::memory_kib, 1024), "memory grew");
    require(is_flat(all, &Reading::descriptors, 4), "descriptors grew");
    require(is_flat(all, &Reading::mappings, 8), "mappings grew");
}
