#include "options.h"

#include "jobs.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/parse.h>
#include <unistd.h>

static const char help[] =
    "Usage: tracekit-demo [OPTION]...\n"
    "A small headless engine to try tracekit on:\n"
    "  TRACEKIT_SAMPLE_HZ=1000 TRACEKIT_OUT=demo.tracekit tracekit-demo\n"
    "  tracekit report demo.tracekit\n"
    "\n"
    "  --frames N         run for N frames (300)\n"
    "  --bodies N         simulate N spheres (4000)\n"
    "  --workers N        run jobs on N threads (one a CPU, from 2 to 4)\n"
    "  --no-streaming     load no textures while running, which is what makes the hitches\n"
    "  --overlay          show the last 120 frames' top scopes and functions while running\n"
    "  --screenshot FILE  write the last frame as a PPM image\n"
    "  --gpu vulkan|gl    also render on the GPU\n"
    "  --gpu-hang         with --gpu: submit a pass named \"stuck\" that never finishes\n"
    "  --help, --version\n";

__attribute__((noreturn, format(printf, 1, 2))) static void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tracekit-demo: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(2);
}

static unsigned parse_count(const char *option, const char *text, unsigned least, unsigned most) {
    char *end;
    long long count = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || count < least || count > most)
        refuse("--%s \"%s\" is not a whole number from %u to %u", option, text, least, most);
    return (unsigned)count;
}

static const struct gpu_backend *parse_gpu(const char *text) {
    static const char *const names[] = {"vulkan", "gl", NULL};
    static const char *const headers[] = {"Vulkan", "EGL and OpenGL"};
    const struct gpu_backend *backends[2] = {NULL, NULL};
#ifdef DEMO_HAS_VULKAN
    backends[0] = &vulkan_backend;
#endif
#ifdef DEMO_HAS_GL
    backends[1] = &gl_backend;
#endif
    unsigned index;
    if (!tracekit_parse_choice(text, names, &index))
        refuse("--gpu \"%s\" is not a graphics API; use vulkan or gl", text);
    if (!backends[index])
        refuse("--gpu %s is not in this build; install the %s headers and build again",
               names[index], headers[index]);
    return backends[index];
}

static unsigned default_workers(void) {
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus < 2 ? 2 : cpus > 4 ? 4 : (unsigned)cpus;
}

static void apply(struct options *options, int letter, const char *argument) {
    switch (letter) {
    case 'f':
        options->frames = parse_count("frames", optarg, 0, 1000000000);
        break;
    case 'b':
        options->bodies = parse_count("bodies", optarg, 1, 100000);
        break;
    case 'w':
        options->workers = parse_count("workers", optarg, 1, MAX_WORKERS);
        break;
    case 'n':
        options->no_streaming = true;
        break;
    case 'o':
        options->overlay = true;
        break;
    case 's':
        options->screenshot = optarg;
        break;
    case 'g':
        options->gpu = parse_gpu(optarg);
        break;
    case 'G':
        options->gpu_hang = true;
        break;
    case 'h':
        fputs(help, stdout);
        exit(0);
    case 'v':
        puts("tracekit-demo " TRACEKIT_VERSION);
        exit(0);
    case ':':
        refuse("%s needs a value; see --help", argument);
    default:
        refuse("%s is not an option; see --help", argument);
    }
}

struct options options_parse(int argc, char **argv) {
    static const struct option known[] = {{"frames", required_argument, NULL, 'f'},
                                          {"bodies", required_argument, NULL, 'b'},
                                          {"workers", required_argument, NULL, 'w'},
                                          {"no-streaming", no_argument, NULL, 'n'},
                                          {"overlay", no_argument, NULL, 'o'},
                                          {"screenshot", required_argument, NULL, 's'},
                                          {"gpu", required_argument, NULL, 'g'},
                                          {"gpu-hang", no_argument, NULL, 'G'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {NULL, 0, NULL, 0}};
    struct options options = {.frames = 300, .bodies = 4000, .workers = default_workers()};
    while (optind < argc) {
        const char *argument = argv[optind];
        int letter = getopt_long(argc, argv, "+:h", known, NULL);
        if (letter == -1)
            break;
        apply(&options, letter, argument);
    }
    if (optind < argc)
        refuse("%s is not an option; see --help", argv[optind]);
    if (options.gpu_hang && !options.gpu)
        refuse("--gpu-hang needs a GPU; add --gpu vulkan");
    return options;
}
