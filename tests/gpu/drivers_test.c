/* The demo and other programs on Mesa's software drivers, through the command. */
#include "results.h"

#include <glob.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEMO BUILD_DIR "/bin/tracekit-demo"
#define RECORDED "TRACEKIT_OUT=" PROFILE " TRACEKIT_SAMPLE_HZ=2000 "

static void need(const char *pattern, const char *reason, const char *variable) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        skip_test(reason);
    if (variable)
        setenv(variable, found.gl_pathv[0], 1);
    globfree(&found);
    if (THREAD_SANITIZED)
        skip_test("the thread sanitizer cannot see the driver's own synchronisation");
    /* Mesa keeps memory to the end, and is unloaded before leaks are looked for. */
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
}

static void use_lavapipe(void) {
    if (!HAS_VULKAN)
        skip_test("this build has no Vulkan headers, or no glslang");
    need("/usr/share/vulkan/icd.d/lvp_icd*.json", "lavapipe is not installed", "VK_ICD_FILENAMES");
    setenv("XDG_RUNTIME_DIR", ".", 0);
}

static void use_validation(void) {
    use_lavapipe();
    need("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json",
         "the Khronos validation layer is not installed", NULL);
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    setenv("VK_LAYER_ENABLES",
           "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
           "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
           1);
}

static void use_llvmpipe(void) {
    if (!HAS_GL)
        skip_test("this build has no EGL or OpenGL headers");
    need("/usr/share/glvnd/egl_vendor.d/*mesa.json", "Mesa's EGL is not installed",
         "__EGL_VENDOR_LIBRARY_FILENAMES");
    setenv("LIBGL_ALWAYS_SOFTWARE", "true", 1);
}

/* The loader's own words show that the layer was there to be silent. */
static void run_validated(const char *command) {
    struct outcome outcome = run("VK_LOADER_DEBUG=layer %s", command);
    ck_assert_msg(outcome.status == 0, "%.3000s", outcome.err);
    assert_contains(outcome.err, "Inserted device layer \"VK_LAYER_KHRONOS_validation\"");
    ck_assert_msg(!strstr(outcome.out, "Validation"), "%.3000s", outcome.out);
}

static json_t *first_queue(void) {
    static json_t *all;
    json_decref(all);
    all = json_loads(run_ok(TRACEKIT_COMMAND " gpu --json " PROFILE), 0, NULL);
    return json_array_get(json_object_get(all, "queues"), 0);
}

static void assert_demo_profile(void) {
    json_t *rows, *in_flight;
    const char *name;
    json_int_t busy_ns, count, total_ns;
    ck_assert(!json_unpack(first_queue(), "{s:s, s:I, s:o, s:o}", "name", &name, "busy_ns",
                           &busy_ns, "breadcrumbs", &rows, "in_flight", &in_flight));
    ck_assert(!json_unpack(rows, "[{s:s, s:I, s:I}]", "name", &name, "count", &count, "total_ns",
                           &total_ns));
    ck_assert(json_array_size(rows) == 7 && json_array_size(in_flight) == 0);
    ck_assert(total_ns > 0 && total_ns < busy_ns);

    read_profile(PROFILE);
    const tracekit_gpu_queue_summary *queue = queue_named("Graphics");
    assert_contains(lane_text("Graphics"),
                    "Tone map Upload Shadows(Shadow cascade 0 Shadow cascade 1 "
                    "Shadow cascade 2) Scene(Sky Spheres) Tone map");
    ck_assert_uint_eq(row_named(queue, "Shadow cascade %d")->calls.count, 3 * 20);
    ck_assert_str_eq(row_named(queue, "Spheres")->cpu_scope, "record scene");
    ck_assert_double_eq(queue->draws.mean, 6);
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_UNTIMED].count, 0);
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_MISMATCHED].count, 0);
    ck_assert_uint_le(queue->busy_ns, gpu->end_ns);
    ck_assert_uint_gt(gpu->frame_count, 15);
    assert_contains(run_ok(TRACEKIT_COMMAND " timeline " PROFILE " --csv"), "Shadow cascade 2");
    assert_contains(run_ok(TRACEKIT_COMMAND " frames " PROFILE " --json"), "Tone map");
    assert_contains(run_ok(TRACEKIT_COMMAND " gpu " PROFILE " --csv"), "Graphics,Tone map,20,");
}

START_TEST(the_demo_renders_on_vulkan_with_validation_silent) {
    use_validation();
    run_validated(RECORDED DEMO " --gpu vulkan --frames 20 --bodies 200");
    assert_demo_profile();
}

START_TEST(the_demo_renders_on_vulkan_while_dormant) {
    use_validation();
    run_validated(DEMO " --gpu vulkan --frames 3 --bodies 200");
    ck_assert_str_eq(run_ok("ls | grep -c tracekit || true"), "0\n");
}

START_TEST(the_demo_renders_on_opengl) {
    use_llvmpipe();
    run_ok(RECORDED DEMO " --gpu gl --frames 20 --bodies 200");
    assert_demo_profile();
}

START_TEST(a_hung_demo_names_the_pass_after_a_kill) {
    use_lavapipe();
    pid_t demo = fork();
    if (!demo) {
        /* The driver spins until it is killed, so the demo must not outlive a failed test. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("TRACEKIT_OUT", PROFILE, 1);
        if (_i)
            setenv("TRACEKIT_RING", "1M", 1);
        freopen("/dev/null", "w", stderr);
        execl(DEMO, DEMO, "--gpu", "vulkan", "--gpu-hang", "--bodies", "200", NULL);
        _exit(127);
    }
    for (int tries = 0;
         tries < 300 && run(TRACEKIT_COMMAND " gpu " PROFILE " | grep 'in flight *stuck'").status;
         tries++)
        usleep(100000);
    kill(demo, SIGKILL);
    waitpid(demo, NULL, 0);
    const char *stuck;
    ck_assert(!json_unpack(first_queue(), "{s:[s!]}", "in_flight", &stuck));
    ck_assert_str_eq(stuck, "stuck");
    read_profile(PROFILE);
    assert_contains(hang_text(&gpu->queues[0].hang),
                    "finished: Spheres; in flight: stuck; not started: Tone map;");
    ck_assert_uint_eq(row_named(&gpu->queues[0], "Tone map")->calls.count, 2);
    assert_contains(run_ok(TRACEKIT_COMMAND " report " PROFILE), "stuck");
}

START_TEST(every_use_of_a_command_buffer_is_valid_and_counted_once) {
    use_validation();
    run_validated(RECORDED HOSTS "gpu_vulkan");
    read_profile(PROFILE);
    const tracekit_gpu_queue_summary *queue = queue_named("Graphics");
    ck_assert_uint_eq(row_named(queue, "shared")->calls.count, 3 * 20);
    ck_assert_uint_eq(row_named(queue, "stereo")->calls.count, 20);
    ck_assert_uint_eq(row_named(queue, "both eyes %d")->calls.count, 2 * 25 * 20);
    ck_assert_ptr_null(row_named(queue, "never"));
    ck_assert_uint_eq(queue->faults[TRACEKIT_GPU_UNTIMED].count, 0);
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(profile, NULL, NULL, NULL));
    ck_assert_uint_eq(all->link_count, 20);
}

START_TEST(opengl_es_has_times_and_debug_groups) {
    use_llvmpipe();
    ck_assert_str_eq(run_ok(RECORDED HOSTS "gpu_gles"), "depth 3, error 0\n");
    read_profile(PROFILE);
    ck_assert_uint_eq(row_named(queue_named("Graphics 0"), "frame %d")->calls.count, 10);
    ck_assert_uint_eq(row_named(queue_named("Graphics 0"), "inner")->calls.count, 10);
}

START_TEST(nothing_links_a_graphics_library) {
    const char *needed =
        run_ok("readelf -d " DEMO " " BUILD_DIR "/lib*/libtracekit.so | grep NEEDED");
    ck_assert_msg(!strstr(needed, "vulkan") && !strstr(needed, "GL"), "%s", needed);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_hung_demo_names_the_pass_after_a_kill, 0, 2);
    tcase_add_test(tests, the_demo_renders_on_vulkan_with_validation_silent);
    tcase_add_test(tests, the_demo_renders_on_vulkan_while_dormant);
    tcase_add_test(tests, the_demo_renders_on_opengl);
    tcase_add_test(tests, every_use_of_a_command_buffer_is_valid_and_counted_once);
    tcase_add_test(tests, opengl_es_has_times_and_debug_groups);
    tcase_add_test(tests, nothing_links_a_graphics_library);
}
