/* The recording's life in the copy of the library that records. Any thread; calls take turns. */
#ifndef TK_CONTROL_RECORDING_H
#define TK_CONTROL_RECORDING_H

#include "runtime/output.h"

#include <tracekit/control.h>

/* `how` is the profile's "start" property: "launch", "code" or "fork". */
bool tk_recording_start(const tracekit_options *options, enum tk_role role, const char *how,
                        tracekit_error *error);
void tk_recording_stop(void);
void tk_recording_pause(bool paused);
/* The file's path, for the caller to free, once the file and the shared memory between them hold
 * everything so far; with `in_file`, once the file does. */
char *tk_recording_path(bool in_file, tracekit_error *error);

/* When the library is loaded, and when it is unloaded or the process exits. */
void tk_recording_load(void);
void tk_recording_unload(void);

#endif
