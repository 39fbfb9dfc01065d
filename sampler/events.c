#include "format/sample_records.h"
#include "runtime/emit.h"

#include <tracekit/events.h>

_Static_assert((int)TRACEKIT_MAX_FIELDS_ == TK_MAX_EVENT_FIELDS &&
                   (int)TRACEKIT_TEXT_ == TK_EVENT_TEXT,
               "the public header repeats these");

/* Each string may need its zero byte, whatever came before it. */
enum { RESERVED = 2 * TK_MAX_EVENT_FIELDS, LONGEST_NAME = 255 };

static size_t measure(const char *text, size_t *room) {
    size_t length = text ? strnlen(text, *room + 1) : 0;
    if (length > *room) /* it is cut between characters */
        for (length = *room; length && (text[length] & 0xc0) == 0x80;)
            length--;
    *room -= length;
    return length;
}

static char *put(char *at, const char *text, size_t length) {
    if (length)
        memcpy(at, text, length);
    at[length] = '\0';
    return at + length + 1;
}

void tracekit_record_event(uint32_t site, int with_stack, const tracekit_field_ *list) {
    uint64_t fields[2 + TK_MAX_EVENT_FIELDS] = {site};
    size_t names[TK_MAX_EVENT_FIELDS], texts[TK_MAX_EVENT_FIELDS], room = TK_MAX_TEXT - RESERVED;
    unsigned count = 0;
    /* Names have first call on the room. */
    for (; count < TK_MAX_EVENT_FIELDS && list[count].type; count++) {
        names[count] = measure(list[count].name, &(size_t){LONGEST_NAME});
        room -= names[count];
    }
    for (unsigned i = 0; i < count; i++)
        texts[i] = list[i].type == TK_EVENT_TEXT ? measure(list[i].text, &room) : 0;

    char text[TK_MAX_TEXT - room], *at = text; /* no larger than needed: fibers' stacks are small */
    for (unsigned i = 0; i < count; i++) {
        fields[1] |= (uint64_t)list[i].type << TK_EVENT_TYPE_BITS * i;
        memcpy(&fields[2 + i],
               list[i].type == TK_EVENT_REAL ? (const void *)&list[i].real : &list[i].bits,
               sizeof *fields);
        at = put(at, list[i].name, names[i]);
        if (list[i].type == TK_EVENT_TEXT)
            at = put(at, list[i].text, texts[i]);
    }
    struct tk_record record = {.kind = TK_RECORD_EVENT,
                               .field_count = (uint8_t)(2 + count),
                               .fields = fields,
                               .text = text,
                               .text_size = (uint32_t)(at - text)};
    if (with_stack)
        tk_emit_with_stack(&record, __builtin_return_address(0));
    else
        tk_emit(&record);
}
