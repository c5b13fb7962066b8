#include "tw_frame.h"

#include "tagwren.h"
#include "tw_protocol.h"

#define MAX_RUN 254

static void keep(tw_parser *parser, uint8_t byte) {
    if (parser->filled < parser->capacity) {
        parser->body[parser->filled++] = byte;
    } else {
        parser->filled = parser->capacity + 1;
    }
}

static tw_frame_event end_frame(tw_parser *parser) {
    uint32_t filled = parser->filled;
    int started = parser->started, cut_short = parser->run_left != 0;
    parser->filled = parser->run_left = parser->zero_due = parser->started = 0;
    if (!started) {
        return TW_FRAME_NONE;
    }
    if (cut_short || filled < TW_FRAME_HEAD + TW_FRAME_TAIL || filled > parser->capacity) {
        return TW_FRAME_DAMAGED;
    }
    parser->size = filled - TW_FRAME_TAIL;
    uint32_t stated = tw_get32(parser->body + parser->size);
    return tw_crc32(0, parser->body, parser->size) == stated ? TW_FRAME_WHOLE : TW_FRAME_DAMAGED;
}

tw_frame_event tw_frame_feed(tw_parser *parser, uint8_t byte) {
    if (byte == 0) {
        return end_frame(parser);
    }
    if (parser->run_left) {
        parser->run_left--;
        keep(parser, byte);
        return TW_FRAME_NONE;
    }
    if (parser->zero_due) {
        keep(parser, 0);
    }
    parser->started = 1;
    parser->run_left = byte - 1;
    parser->zero_due = parser->run_left != MAX_RUN;
    return TW_FRAME_NONE;
}

void tw_frame_send(uint8_t *body, uint32_t size, void (*send)(const uint8_t *, size_t)) {
    static const uint8_t zero = 0;
    tw_put32(body + size, tw_crc32(0, body, size));
    size += TW_FRAME_TAIL;
    send(&zero, 1);
    for (uint32_t at = 0; at <= size;) {
        uint8_t run = 0;
        while (run < MAX_RUN && at + run < size && body[at + run]) {
            run++;
        }
        uint8_t code = run + 1;
        send(&code, 1);
        send(body + at, run);
        at += run + (run != MAX_RUN);
    }
    send(&zero, 1);
}
