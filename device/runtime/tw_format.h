/* Private: what every version of a .twm file shares. docs/model-format.md defines the bytes. */
#ifndef TW_FORMAT_H
#define TW_FORMAT_H

#include "tagwren.h"

/* The model's bytes and the score rows are read at several widths. */
#if defined(__GNUC__)
#define TW_MAY_ALIAS __attribute__((may_alias))
#else
#define TW_MAY_ALIAS
#endif
typedef uint16_t TW_MAY_ALIAS tw_u16;
typedef uint32_t TW_MAY_ALIAS tw_u32;

/* Builds optimised for size leave out the specialised and unrolled paths. The tags are the same. */
#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__)
#define TW_FAST 1
#define TW_INLINE static inline __attribute__((always_inline))
#define TW_NOINLINE static __attribute__((noinline, unused))
/* For code that runs once, whose cycles are mostly those of fetching it. */
#define TW_SELDOM static __attribute__((noinline, unused, cold))
#else
#define TW_FAST 0
#define TW_SELDOM static inline
#define TW_INLINE static inline
#define TW_NOINLINE static inline
#endif

/* The same for code on a command's path. A Cortex-M0+ waits far longer for flash than it runs. */
#if TW_FAST && defined(__clang__) && defined(__ARM_ARCH_6M__)
#define TW_SHORT static __attribute__((noinline, unused, minsize))
#else
#define TW_SHORT TW_NOINLINE
#endif

#if TW_FAST
#define TW_PREFETCH(address) __builtin_prefetch(address)
/* Both must be worked out by here, which makes the compiler interleave the work on them. */
#define TW_TOGETHER(one, other) __asm__ volatile("" : "+r"(one), "+r"(other))
#else
#define TW_PREFETCH(address) ((void)(address))
#define TW_TOGETHER(one, other) ((void)0)
#endif

/* The kernels in this build. Code for the others is compiled, and then dropped as unreachable. */
#ifdef TW_NO_PACKED
#define TW_HAS_PACKED 0
#else
#define TW_HAS_PACKED 1
#endif
#ifdef TW_NO_DENSE
#define TW_HAS_DENSE 0
#else
#define TW_HAS_DENSE 1
#endif
#ifdef TW_NO_CASCADE
#define TW_HAS_CASCADE 0
#else
#define TW_HAS_CASCADE 1
#endif
#ifdef TW_NO_SPAN_CASCADE
#define TW_HAS_SPAN_CASCADE 0
#else
#define TW_HAS_SPAN_CASCADE 1
#endif
#ifdef TW_NO_COMMANDS
#define TW_HAS_COMMANDS 0
#else
#define TW_HAS_COMMANDS 1
#endif
#define TW_HAS_VERSION_1 (TW_HAS_PACKED || TW_HAS_DENSE)
#define TW_HAS_CASCADES (TW_HAS_CASCADE || TW_HAS_SPAN_CASCADE)
#define TW_HAS_VERSION_2 (TW_HAS_CASCADES || TW_HAS_COMMANDS)
#define TW_HAS_TAGGERS (TW_HAS_VERSION_1 || TW_HAS_CASCADES)

#define TW_MAGIC 0x4D575489u /* "\x89TWM" */
#define TW_MIN_MODEL_BYTES 60

enum { TW_SPEECH = 1, TW_CONTRACTIONS = 2, TW_SPANS = 4, TW_COMMANDS = 16 };

/* The start of every version's header. */
struct TW_MAY_ALIAS tw_model {
    uint32_t magic;
    uint16_t version;
    uint8_t flags;
    uint8_t section_count; /* in version 1, the learner */
    uint32_t size, crc32;
};

/* For a model that has been opened. */
static inline int tw_is_version_2(const tw_model *model) {
    return TW_HAS_VERSION_2 && (!TW_HAS_VERSION_1 || model->version == 2);
}

static inline int tw_has_intents(const tw_model *model) {
    return TW_HAS_COMMANDS && (!TW_HAS_TAGGERS || model->flags & TW_COMMANDS);
}

#endif
