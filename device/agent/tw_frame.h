/* Frames: a zero, then a code, a 16-bit serial number, a payload and their CRC-32, all encoded
 * with COBS so that they hold no zero, then a zero. */
#ifndef TW_FRAME_H
#define TW_FRAME_H

#include <stddef.h>
#include <stdint.h>

#define TW_FRAME_HEAD 3
#define TW_FRAME_TAIL 4

/* Set `body` and `capacity`, and zero the rest. */
typedef struct {
    uint8_t *body;
    uint32_t capacity;
    uint32_t size;   /* of the last whole frame's head and payload */
    uint32_t filled; /* above `capacity` once a frame has overflowed */
    uint8_t run_left, zero_due, started;
} tw_parser;

typedef enum { TW_FRAME_NONE, TW_FRAME_WHOLE, TW_FRAME_DAMAGED } tw_frame_event;

/* After TW_FRAME_WHOLE, `body` holds the frame and its CRC until the next byte is fed. */
tw_frame_event tw_frame_feed(tw_parser *parser, uint8_t byte);

/* Sends `size` bytes of head and payload. The CRC is written after them, so leave it room. */
void tw_frame_send(uint8_t *body, uint32_t size, void (*send)(const uint8_t *, size_t));

#endif
