/* A profile's path, and what is said in it and of it. */
#ifndef TK_CONTROL_FINISH_H
#define TK_CONTROL_FINISH_H

#include <tracekit/control.h>

/* The absolute path for the profile that `asked` means, which may be NULL. Where `asked` names an
 * export, the profile goes beside it and `export_path` gets the export's. The caller frees both. */
char *tk_profile_path(const char *asked, char **export_path);

/* Sets the properties that say what was run, and how. */
void tk_describe_run(const tracekit_options *options, const char *how);

/* Makes the export, if any, and says where the finished profile is. */
void tk_announce_profile(const char *path, const char *export_path);

#endif
