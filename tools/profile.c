/* Opening and closing a profile, with what its reader should know. */
#include "tools/command.h"

tracekit_profile *open_profile(const char *path) {
    tracekit_error error;
    tracekit_profile *profile = tracekit_profile_open(path, &error);
    if (!profile)
        fail("%s", error.message);
    return profile;
}

static void warn_if_incomplete(const tracekit_info *info, const char *path) {
    struct tk_buffer faults = {0};
    if (info->state == TRACEKIT_STATE_CUT)
        tk_put_format(&faults, ", its end is missing after %s",
                      tk_duration_text((double)info->end_ns).text);
    if (info->skipped_bytes)
        tk_put_format(&faults, ", %s of it cannot be read",
                      tk_size_text((double)info->skipped_bytes).text);
    if (info->damaged_sections)
        tk_put_format(&faults, ", %s section%s had to be left out",
                      tk_count_text(info->damaged_sections).text,
                      tk_plural(info->damaged_sections));
    if (faults.count)
        note("warning: %s is %s:%s; this is from the intact parts", path,
             info->state == TRACEKIT_STATE_CUT ? "cut" : "damaged", tk_buffer_text(&faults) + 1);
    tk_array_free(&faults);
}

void close_profile(tracekit_profile *profile, const char *path) {
    const tracekit_info *info = tracekit_get_info(profile, NULL);
    if (info)
        warn_if_incomplete(info, path);
    tracekit_release(info);
    tracekit_profile_close(profile);
}

const char *profile_property(const tracekit_info *info, const char *key) {
    for (size_t i = 0; i < info->property_count; i++)
        if (strcmp(info->properties[i].key, key) == 0)
            return info->properties[i].value;
    return NULL;
}
