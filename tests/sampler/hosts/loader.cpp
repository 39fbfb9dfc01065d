// Time spent inside the loader, the allocator and the C++ unwinder, and plugins that come and go.
extern "C" {
#include "scenario.h"
}

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static void *open_plugin(const std::string &path) {
    void *plugin = dlopen(path.c_str(), RTLD_NOW);
    EXPECT(plugin);
    return plugin;
}

static void *run_plugin(void *plugin, double ns) {
    auto run = reinterpret_cast<void (*)(double)>(dlsym(plugin, "run"));
    run(ns);
    return reinterpret_cast<void *>(run);
}

static FRAME void thrower(int depth) {
    if (!depth)
        throw std::runtime_error("planted");
    thrower(depth - 1);
    END_OF_FRAME();
}

static void use_loader(int kind, const std::string &folder) {
    void *frames[32];
    if (kind == 0) {
        dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return spin(200), 0; }, nullptr);
        EXPECT(backtrace(frames, 32) > 2);
    } else if (kind == 1) {
        try {
            thrower(5);
            EXPECT(!"it did not throw");
        } catch (const std::runtime_error &) {
            std::vector<std::string> strings(100, std::string(100, 'x'));
        }
    } else {
        void *plugin = open_plugin(folder + (kind == 2 ? "plugin_red.so" : "plugin_blue.so"));
        run_plugin(plugin, 0.1 * MS);
        EXPECT(dlclose(plugin) == 0);
    }
}

SCENARIO(busy_loader) {
    std::vector<std::thread> threads;
    threads.reserve(4);
    std::string folder = argument;
    settle();
    for (int kind = 0; kind < 4; kind++)
        threads.emplace_back([kind, &folder] {
            FOR_CPU(200 * MS)
            use_loader(kind, folder);
        });
    for (std::thread &thread : threads)
        thread.join();
}

// Overwrites the file in place, as cp does.
static void rebuild(const std::string &from) {
    char bytes[1 << 16];
    FILE *in = fopen(from.c_str(), "rb"), *out = fopen("game.so", "wb");
    EXPECT(in && out);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, in));)
        EXPECT(fwrite(bytes, 1, size, out) == size);
    fclose(in);
    fclose(out);
}

extern "C" FRAME void *expect_red(void *plugin, double ns) {
    void *address = run_plugin(plugin, ns);
    END_OF_FRAME();
    return address;
}

extern "C" FRAME void *expect_blue(void *plugin, double ns) {
    void *address = run_plugin(plugin, ns);
    END_OF_FRAME();
    return address;
}

static void reload(const std::string &prefix, int count, double ns, int (*close_plugin)(void *)) {
    void *last = nullptr;
    int same_place = 0;
    settle();
    for (int i = 0; i < count; i++) {
        rebuild(prefix + (i % 2 ? "blue.so" : "red.so"));
        void *plugin = open_plugin("./game.so");
        void *address = (i % 2 ? expect_blue : expect_red)(plugin, ns);
        same_place += address == last;
        last = address;
        EXPECT(close_plugin(plugin) == 0);
        EXPECT(!dlopen("./game.so", RTLD_NOW | RTLD_NOLOAD));
    }
    printf("same_place=%d\n", same_place);
}

SCENARIO(reloads) {
    reload(argument, 1000, 0.4 * MS, dlclose);
}

// As a host does whose calls do not reach tracekit's hooks.
SCENARIO(unseen_reloads) {
    void *library = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    reload(argument, 60, 5 * MS, reinterpret_cast<int (*)(void *)>(dlsym(library, "dlclose")));
}

SCENARIO(run_path) {
    void *plugin = open_plugin("plugin_red.so");
    run_plugin(plugin, 50 * MS);
}

static void *exit_with_cleanup(void *cleaned) {
    struct guard {
        bool *flag;
        ~guard() {
            *flag = true;
        }
    };
    [[maybe_unused]] const guard on_exit{static_cast<bool *>(cleaned)};
    burn(30 * MS);
    pthread_exit(nullptr);
}

SCENARIO(global_scope) {
    bool cleaned = false;
    pthread_join(start_thread(exit_with_cleanup, &cleaned, 0), nullptr);
    EXPECT(cleaned);
    Dl_info where;
    for (const char *name : {"_Unwind_RaiseException", "backtrace"})
        EXPECT(dladdr(dlsym(RTLD_DEFAULT, name), &where) &&
               std::string(where.dli_fname).find("libunwind") == std::string::npos);
    EXPECT(!dlerror());
    EXPECT(!dlsym(RTLD_DEFAULT, "dwarf_begin") && !dlsym(RTLD_DEFAULT, "elf_begin"));
    printf("libdw=%d\n", dlopen("libdw.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr);
}
