/* The serial protocol's constants. docs/protocol.md gives their meaning. */
#ifndef TW_PROTOCOL_H
#define TW_PROTOCOL_H

#include <stdint.h>

#define TW_PROTOCOL_VERSION 1

typedef enum {
    TW_HELLO = 1,
    TW_STATUS = 2,
    TW_BEGIN = 3,
    TW_WRITE = 4,
    TW_ACTIVATE = 5,
    TW_ROLLBACK = 6,
    TW_TAG = 7,
    TW_SET_CLOCK = 8,
    TW_LOAD_JOB = 9,
    TW_TIME_JOB = 10,
    TW_JOB_TAGS = 11,
    TW_REPEAT = 12,
    TW_COUNTS = 13
} tw_command;

typedef enum {
    TW_DONE = 0x80,
    TW_AGAIN = 0x81,
    TW_RESTARTED = 0x82,
    TW_UNKNOWN_COMMAND = 0x83,
    TW_BAD_REQUEST = 0x84,
    TW_NO_MODEL = 0x85,
    TW_TOO_BIG = 0x86,
    TW_FLASH_FAILED = 0x87,
    TW_BAD_MODEL = 0x88,
    TW_NO_ROOM = 0x89,
    TW_NO_JOB = 0x8A,
    TW_CLOCK_REFUSED = 0x8B
} tw_outcome;

/* The board's own rests are numbered from TW_REST_NAMED. */
enum { TW_REST_IDLE, TW_REST_LOWEST_STEP, TW_REST_NAMED };

#define TW_FEATURE_DENSE 1
#define TW_FEATURE_LOWEST_STEP 2
#define TW_FEATURE_RAW_JOBS 4
#define TW_FEATURE_NO_PACKED 8
#define TW_FEATURE_CASCADE 16
#define TW_FEATURE_SPAN_CASCADE 32
#define TW_FEATURE_CONFIDENCE 64
#define TW_FEATURE_USB 128
#define TW_FEATURE_ROUGH_TIMER 256
#define TW_FEATURE_COMMANDS 512

#define TW_REPLY_PAYLOAD 512
#define TW_END_OF_SENTENCE 0xFF
#define TW_TAG_FIRST 1
#define TW_TAG_LAST 2
#define TW_TAG_CONFIDENCE 4
#define TW_TAG_ANSWERS 8
#define TW_TAG_SKIP_SHIFT 8
#define TW_END_OF_SPAN 0xFF
#define TW_END_OF_ANSWER 0xFF
#define TW_JOB_COLD 1
#define TW_JOB_RAW 2

static inline uint32_t tw_get32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline void tw_put32(uint8_t *at, uint32_t value) {
    for (int i = 0; i < 4; i++, value >>= 8) {
        at[i] = (uint8_t)value;
    }
}

#endif
