/* Chooses a model, a clock step and a rest for one job, from a table that `tagwren export` wrote.
 *
 * C99 with no heap, float, libc or globals. It needs nothing from the tagging runtime, keeps no
 * state between calls, and accepts any value in any field of a request. */
#ifndef TAGWREN_POLICY_H
#define TAGWREN_POLICY_H

#include <limits.h>
#include <stdint.h>

#if UINT_MAX < 0xFFFFFFFF
#error "Tagwren needs an int of at least 32 bits. Build it for a 32-bit core."
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_policy tw_policy;

/* Start from zeros: a field that is added later will change nothing when it is 0. */
typedef struct {
    uint32_t words;
    uint32_t bytes;       /* of those words, without spaces; 0 if unknown */
    uint32_t deadline_us; /* to wake and finish, from when the job comes; or what is left of that */
    uint32_t wait_ms;     /* until the job is expected; 0 if it is here and the board is awake */
    uint32_t step;        /* the one that the board is at now */
    uint32_t charge_mj;   /* left in the battery */
    uint32_t last_s;      /* how long from now that must last; 0 to ignore the battery */
    uint32_t draw_uw;     /* the mean power drawn since it was charged; 0 if unknown */
} tw_policy_request;

#define TW_REST_IDLE 0

typedef struct {
    uint8_t model;     /* 0 has the best score */
    uint8_t step;      /* to tag at; 0 is the slowest */
    uint8_t rest;      /* to wait in: TW_REST_IDLE, or the profile's rests, counted from 1 */
    uint8_t wait_step; /* to wait at; below `step` only with TW_REST_IDLE */
} tw_policy_choice;

typedef enum {
    TW_POLICY_IN_TIME = 0, /* waking and the job's worst time fit in the deadline */
    TW_POLICY_AT_RISK = 1, /* nothing is sure to fit: the quickest model and step */
    TW_POLICY_SAVING = 2   /* the charge is too low to try for the deadline: the cheapest way */
} tw_policy_outlook;

/* Always fills in `choice` with a way to do the job. */
tw_policy_outlook tw_policy_choose(const tw_policy *policy, const tw_policy_request *request,
                                   tw_policy_choice *choice);

#ifdef __cplusplus
}
#endif

#endif
