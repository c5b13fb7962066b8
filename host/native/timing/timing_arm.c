/* ARMv5TE instructions, with the issue and result latencies of the XScale core. */
#include "timing.h"

#define FIELD(high, low) ((uint8_t)timing_field(op->bits, high, low))
#define BIT(n) FIELD(n, n)
#define RN FIELD(19, 16)
#define RD FIELD(15, 12)
#define RS FIELD(11, 8)
#define RM FIELD(3, 0)

enum { REFILL = 4, LOAD_LATENCY = 3 };

static void produces(timing_op *op, uint8_t result, unsigned latency) {
    op->result = result;
    op->latency = (uint8_t)latency;
    op->early_latency = (uint8_t)(latency + 1);
}

/* Rm, which the shifter needs early if it is shifted by an immediate. */
static uint8_t shifted_rm(const timing_op *op) {
    return FIELD(11, 4) && !BIT(4) ? EARLY + RM : RM;
}

static void data_processing(timing_op *op) {
    unsigned opcode = FIELD(24, 21);
    bool compares = (opcode & 12) == 8, moves = (opcode & 13) == 13;
    op->sources[0] = moves ? REG_NONE : RN;
    if (!BIT(25)) {
        bool by_register = BIT(4), rrx = FIELD(11, 4) == 6;
        op->sources[1] = rrx ? RM : shifted_rm(op);
        op->sources[2] = by_register ? RS : REG_NONE;
        op->issue = by_register || rrx ? 2 : 1;
    }
    if (!compares) {
        produces(op, RD, op->issue);
        op->taken = RD == REG_PC ? REFILL : 0;
    }
}

/* The times for a small Rs; timing_execute.c adds the cycles that a larger one takes. */
static void multiply(timing_op *op) {
    bool is_long = BIT(23), accumulates = BIT(21), sets_flags = BIT(20);
    op->kind = OP_MULTIPLY;
    op->index = op->sources[0] = RS;
    op->sources[1] = RM;
    op->sources[2] = accumulates ? RD : REG_NONE;
    op->sources[3] = accumulates && is_long ? RN : REG_NONE;
    op->is_unsigned = is_long && !BIT(22);
    op->issue = sets_flags ? 2 + is_long : 1 + (is_long && accumulates);
    op->blocks = sets_flags;
    produces(op, is_long ? RD : RN, 2);
    op->second_result = is_long ? RN : REG_NONE;
}

static void halfword_multiply(timing_op *op) {
    enum { SMLA, SMLAW_OR_SMULW, SMLAL, SMUL } form = FIELD(22, 21);
    bool accumulates = form == SMLAW_OR_SMULW ? !BIT(5) : form != SMUL;
    op->sources[0] = RS;
    op->sources[1] = RM;
    op->sources[2] = accumulates ? RD : REG_NONE;
    produces(op, form == SMLAL ? RD : RN, form == SMLAW_OR_SMULW ? 3 : 2);
    if (form == SMLAL) {
        op->issue = 2;
        op->sources[3] = op->second_result = RN;
    }
}

static void miscellaneous(timing_op *op) {
    unsigned form = FIELD(7, 4);
    op->sources[0] = RM;
    if (form & 8) {
        halfword_multiply(op);
    } else if (form == 1 && BIT(22)) { /* clz */
        produces(op, RD, 1);
    } else if (form == 1 || form == 3) { /* bx, blx */
        op->taken = REFILL;
    } else if (form == 5) { /* qadd, qsub, qdadd, qdsub */
        op->sources[1] = BIT(22) ? EARLY + RN : RN;
        produces(op, RD, 2);
    } else if (BIT(21)) { /* msr */
        op->issue = 2;
    } else { /* mrs */
        op->sources[0] = REG_NONE;
        produces(op, RD, 2);
    }
}

/* One item, at an immediate `offset` or at the register `index`. */
static void transfer(timing_op *op, bool loads, uint8_t width, uint32_t offset, uint8_t index) {
    bool indexes_first = BIT(24), adds = BIT(23);
    op->kind = loads ? OP_LOAD : OP_STORE;
    op->base = op->sources[0] = RN;
    op->width = op->alignment = width;
    op->count = 1;
    op->sources[1] = index;
    if (indexes_first) {
        op->offset = adds ? offset : -offset;
        op->index = index;
        op->subtracts = !adds;
    }
    if (loads) {
        op->result = RD;
        op->latency = op->early_latency = LOAD_LATENCY;
    } else {
        op->sources[2] = RD;
    }
}

static void word_or_byte_transfer(timing_op *op) {
    bool indexed = BIT(25);
    uint32_t offset = indexed ? 0 : timing_field(op->bits, 11, 0);
    transfer(op, BIT(20), BIT(22) ? 1 : 4, offset, indexed ? RM : REG_NONE);
    if (indexed) {
        op->sources[1] = shifted_rm(op);
        op->shift_type = FIELD(6, 5);
        op->shift = FIELD(11, 7);
    }
    if (op->result == REG_PC) {
        op->issue = 2;
        op->taken = 6;
    }
}

static void halfword_or_double_transfer(timing_op *op) {
    bool immediate = BIT(22), is_double = !BIT(20) && BIT(6);
    bool loads = is_double ? !BIT(5) : BIT(20);
    uint8_t width = is_double ? 4 : BIT(5) ? 2 : 1;
    transfer(op, loads, width, immediate ? (uint32_t)(RS << 4 | RM) : 0, immediate ? REG_NONE : RM);
    if (is_double) {
        op->count = 2;
        op->alignment = 8;
        op->issue = loads && RD != 12 ? 1 : 2;
        *(loads ? &op->second_result : &op->sources[3]) = RD | 1;
    }
}

static void swap(timing_op *op) {
    transfer(op, true, BIT(22) ? 1 : 4, 0, REG_NONE);
    op->sources[1] = RM;
    op->issue = op->latency = op->early_latency = 5;
}

static void block_transfer(timing_op *op) {
    bool indexes_first = BIT(24), adds = BIT(23), loads = BIT(20);
    op->kind = loads ? OP_LOAD : OP_STORE;
    op->base = op->sources[0] = RN;
    op->list = (uint16_t)op->bits;
    op->count = timing_bit_count(op->list);
    op->width = op->alignment = 4;
    op->offset = (adds ? 0 : -4u * op->count) + (indexes_first == adds ? 4 : 0);
    op->issue = 2 + op->count;
    if (loads && BIT(REG_PC)) {
        op->issue = 3 + op->count;
        op->taken = (op->count > 3 ? 7 + op->count : 10) - op->issue;
    } else if (loads && op->list) {
        /* The last register arrives as it would from a load in the last cycle. */
        op->result = (uint8_t)(31 - __builtin_clz(op->list));
        op->latency = op->early_latency = op->issue - 1 + LOAD_LATENCY;
    }
}

static void unconditional(timing_op *op) {
    op->condition = ALWAYS;
    if ((op->bits & 0x0D70F000) == 0x0550F000) {
        word_or_byte_transfer(op);
        op->kind = OP_PRELOAD;
        op->result = REG_NONE;
        op->issue = 1;
        op->taken = 0;
    } else if (FIELD(27, 25) == 5) { /* blx to an immediate */
        op->taken = REFILL;
    }
}

static void multiply_or_transfer(timing_op *op) {
    if (FIELD(6, 5)) {
        halfword_or_double_transfer(op);
    } else if (BIT(24)) {
        swap(op);
    } else {
        multiply(op);
    }
}

void timing_decode_arm(timing_op *op) {
    unsigned group = FIELD(27, 25);
    bool compares_without_flags = FIELD(24, 23) == 2 && !BIT(20);
    op->size = 4;
    op->condition = FIELD(31, 28);
    if (op->condition > ALWAYS) {
        unconditional(op);
    } else if (group == 0 && BIT(7) && BIT(4)) {
        multiply_or_transfer(op);
    } else if (group == 0 && compares_without_flags) {
        miscellaneous(op);
    } else if (group == 1 && compares_without_flags) { /* msr of an immediate */
        op->issue = 2;
    } else if (group <= 1) {
        data_processing(op);
    } else if (group <= 3) {
        word_or_byte_transfer(op);
    } else if (group == 4) {
        block_transfer(op);
    } else if (group == 5) {
        op->kind = OP_PREDICTED;
        op->taken = REFILL;
    } else if (FIELD(27, 24) == 14 && BIT(4)) { /* mrc, mcr */
        op->kind = OP_COPROCESSOR;
        op->issue = BIT(20) ? 4 : 2;
    }
}
