#include "analysis/export/spool.h"

#include "base/descriptor.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { MOST_HELD = 4 << 20 };

static const char *temporary_folder(void) {
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail(struct tk_spool *spool) {
    spool->export->json.buffer.failed = true;
    return tk_fail(spool->export->selection->error,
                   "cannot use a temporary file in %s: %s; set TMPDIR to another folder",
                   temporary_folder(), strerror(errno));
}

static bool open_file(struct tk_spool *spool) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tracekit-XXXXXX", temporary_folder());
    spool->fd = mkostemp(path, O_CLOEXEC);
    if (spool->fd < 0)
        return fail(spool);
    unlink(path);
    return true;
}

static bool move_to_file(struct tk_spool *spool, struct tk_spool_list *list) {
    struct tk_buffer *buffer = &list->json.buffer;
    if (!spool->file_size && !open_file(spool))
        return false;
    struct tk_spool_piece piece = {spool->file_size, buffer->count};
    spool->file_size += piece.size;
    return (tk_write_at(spool->fd, buffer->items, piece.size, piece.offset) || fail(spool)) &&
           tk_push(&list->pieces, piece);
}

static void spill(struct tk_spool *spool) {
    bool *failed = &spool->export->json.buffer.failed;
    TK_EACH (list, &spool->lists) {
        if (list->json.buffer.count && !*failed && !move_to_file(spool, list))
            *failed = true;
        /* The busiest list keeps its memory, which is dear to get again. */
        if (list->json.buffer.count < MOST_HELD / 4)
            tk_array_free(&list->json.buffer);
        list->json.buffer.count = 0;
    }
    spool->held = 0;
}

struct tk_json *tk_spool_item(struct tk_spool *spool, size_t list) {
    spool->held += spool->lists.items[spool->current].json.buffer.count - spool->current_size;
    if (spool->held > MOST_HELD)
        spill(spool);
    struct tk_json *json = &spool->lists.items[list].json;
    spool->current = list;
    spool->current_size = json->buffer.count;
    return json;
}

void tk_spool_write(struct tk_spool *spool, size_t list, const char *key) {
    const struct tk_spool_list *items = &spool->lists.items[list];
    struct tk_buffer *out = &spool->export->json.buffer;
    tk_json_array(&spool->export->json, key);
    for (size_t i = 0; i < items->pieces.count && tk_export_drain(spool->export); i++) {
        struct tk_spool_piece piece = items->pieces.items[i];
        uint8_t *room = tk_buffer_room(out, piece.size);
        if (room && (tk_read_at(spool->fd, room, piece.size, piece.offset) || fail(spool)))
            out->count += piece.size;
    }
    tk_put_bytes(out, items->json.buffer.items, items->json.buffer.count);
    out->failed |= items->json.buffer.failed;
    tk_json_end_array(&spool->export->json);
    tk_export_drain(spool->export);
}

void tk_spool_free(struct tk_spool *spool) {
    TK_EACH (list, &spool->lists) {
        tk_array_free(&list->json.buffer);
        tk_array_free(&list->pieces);
    }
    tk_array_free(&spool->lists);
    if (spool->file_size)
        close(spool->fd);
}
