/* From an export's buffer to its writer, through gzip if asked. */
#include "analysis/export/export.h"

#include "base/log.h"

#include <errno.h>
#include <zlib.h>

struct tk_gzip {
    z_stream stream;
    uint8_t out[64 << 10];
};

bool tk_export_use_gzip(struct tk_export *export) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    struct tk_gzip *gzip = calloc(1, sizeof *gzip);
    if (gzip && deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY) == Z_OK)
        export->gzip = gzip;
    else
        free(gzip);
    return export->gzip;
}

static bool hand_on(struct tk_export *export, const void *bytes, size_t size) {
    return !size || export->write(export->write_context, bytes, size) ||
           tk_fail(export->selection->error, "cannot write %s: %s", export->destination,
                   strerror(errno));
}

static bool compress_and_hand_on(struct tk_export *export, bool last) {
    struct tk_gzip *gzip = export->gzip;
    gzip->stream.next_in = export->json.buffer.items;
    gzip->stream.avail_in = (uInt) export->json.buffer.count;
    do {
        gzip->stream.next_out = gzip->out;
        gzip->stream.avail_out = sizeof gzip->out;
        deflate(&gzip->stream, last ? Z_FINISH : Z_NO_FLUSH);
        if (!hand_on(export, gzip->out, sizeof gzip->out - gzip->stream.avail_out))
            return false;
    } while (!gzip->stream.avail_out);
    return true;
}

bool tk_export_flush(struct tk_export *export, bool last) {
    struct tk_buffer *buffer = &export->json.buffer;
    if (!buffer->failed)
        buffer->failed = export->gzip ? !compress_and_hand_on(export, last)
                                      : !hand_on(export, buffer->items, buffer->count);
    buffer->count = 0;
    return !buffer->failed;
}

void tk_export_free(struct tk_export *export) {
    if (export->gzip)
        deflateEnd(&export->gzip->stream);
    free(export->gzip);
    tk_array_free(&export->json.buffer);
    tracekit_release(export->info);
}
