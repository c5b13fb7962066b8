#include "tw_chars.h"

#define COUNT(table) (sizeof(table) / sizeof(table)[0])

/* Runs of capitals in U+0080-024F, 0370-052F and 1E00-1FFF: the first, the offset of the last, and
 * the distance to their lower case. In PAIRS, every second letter is a capital. */
#define RUN(first, extent, distance) ((uint32_t)(first) << 19 | (extent) << 11 | ((distance) + 512))
#define PAIRS(first, extent, distance) (RUN(first, extent, distance) | 1 << 10)
static const uint32_t capitals[] = {
    RUN(0x00C0, 22, 32),  RUN(0x00D8, 6, 32),   PAIRS(0x0100, 46, 1), RUN(0x0130, 0, -199),
    PAIRS(0x0132, 4, 1),  PAIRS(0x0139, 14, 1), PAIRS(0x014A, 44, 1), RUN(0x0178, 0, -121),
    PAIRS(0x0179, 4, 1),  RUN(0x0181, 0, 210),  PAIRS(0x0182, 2, 1),  RUN(0x0186, 0, 206),
    RUN(0x0187, 0, 1),    RUN(0x0189, 1, 205),  RUN(0x018B, 0, 1),    RUN(0x018E, 0, 79),
    RUN(0x018F, 0, 202),  RUN(0x0190, 0, 203),  RUN(0x0191, 0, 1),    RUN(0x0193, 0, 205),
    RUN(0x0194, 0, 207),  RUN(0x0196, 0, 211),  RUN(0x0197, 0, 209),  RUN(0x0198, 0, 1),
    RUN(0x019C, 0, 211),  RUN(0x019D, 0, 213),  RUN(0x019F, 0, 214),  PAIRS(0x01A0, 4, 1),
    RUN(0x01A6, 0, 218),  RUN(0x01A7, 0, 1),    RUN(0x01A9, 0, 218),  RUN(0x01AC, 0, 1),
    RUN(0x01AE, 0, 218),  RUN(0x01AF, 0, 1),    RUN(0x01B1, 1, 217),  PAIRS(0x01B3, 2, 1),
    RUN(0x01B7, 0, 219),  RUN(0x01B8, 0, 1),    RUN(0x01BC, 0, 1),    RUN(0x01C4, 0, 2),
    RUN(0x01C5, 0, 1),    RUN(0x01C7, 0, 2),    RUN(0x01C8, 0, 1),    RUN(0x01CA, 0, 2),
    PAIRS(0x01CB, 16, 1), PAIRS(0x01DE, 16, 1), RUN(0x01F1, 0, 2),    PAIRS(0x01F2, 2, 1),
    RUN(0x01F6, 0, -97),  RUN(0x01F7, 0, -56),  PAIRS(0x01F8, 38, 1), RUN(0x0220, 0, -130),
    PAIRS(0x0222, 16, 1), RUN(0x023B, 0, 1),    RUN(0x023D, 0, -163), RUN(0x0241, 0, 1),
    RUN(0x0243, 0, -195), RUN(0x0244, 0, 69),   RUN(0x0245, 0, 71),   PAIRS(0x0246, 8, 1),
    PAIRS(0x0370, 2, 1),  RUN(0x0376, 0, 1),    RUN(0x037F, 0, 116),  RUN(0x0386, 0, 38),
    RUN(0x0388, 2, 37),   RUN(0x038C, 0, 64),   RUN(0x038E, 1, 63),   RUN(0x0391, 16, 32),
    RUN(0x03A3, 8, 32),   RUN(0x03CF, 0, 8),    PAIRS(0x03D8, 22, 1), RUN(0x03F4, 0, -60),
    RUN(0x03F7, 0, 1),    RUN(0x03F9, 0, -7),   RUN(0x03FA, 0, 1),    RUN(0x03FD, 2, -130),
    RUN(0x0400, 15, 80),  RUN(0x0410, 31, 32),  PAIRS(0x0460, 32, 1), PAIRS(0x048A, 52, 1),
    RUN(0x04C0, 0, 15),   PAIRS(0x04C1, 12, 1), PAIRS(0x04D0, 94, 1), PAIRS(0x1E00, 148, 1),
    PAIRS(0x1EA0, 94, 1), RUN(0x1F08, 7, -8),   RUN(0x1F18, 5, -8),   RUN(0x1F28, 7, -8),
    RUN(0x1F38, 7, -8),   RUN(0x1F48, 5, -8),   PAIRS(0x1F59, 6, -8), RUN(0x1F68, 7, -8),
    RUN(0x1F88, 7, -8),   RUN(0x1F98, 7, -8),   RUN(0x1FA8, 7, -8),   RUN(0x1FB8, 1, -8),
    RUN(0x1FBA, 1, -74),  RUN(0x1FBC, 0, -9),   RUN(0x1FC8, 3, -86),  RUN(0x1FCC, 0, -9),
    RUN(0x1FD8, 1, -8),   RUN(0x1FDA, 1, -100), RUN(0x1FE8, 1, -8),   RUN(0x1FEA, 1, -112),
    RUN(0x1FEC, 0, -7),   RUN(0x1FF8, 1, -128), RUN(0x1FFA, 1, -126), RUN(0x1FFC, 0, -9)};

/* Each entry is the first code point of a range, and the kind of all its characters. */
#define FROM(first, kind) ((uint32_t)(first) << 3 | TW_##kind)
static const uint32_t stretches[] = {
    FROM(0x0000, SPACE),       FROM(0x0021, PUNCTUATION), FROM(0x0024, SYMBOL),
    FROM(0x0025, PUNCTUATION), FROM(0x002B, SYMBOL),      FROM(0x002C, PUNCTUATION),
    FROM(0x0030, DIGIT),       FROM(0x003A, PUNCTUATION), FROM(0x003C, SYMBOL),
    FROM(0x003F, PUNCTUATION), FROM(0x0041, LOWER),       FROM(0x005B, PUNCTUATION),
    FROM(0x005E, SYMBOL),      FROM(0x005F, PUNCTUATION), FROM(0x0060, SYMBOL),
    FROM(0x0061, LOWER),       FROM(0x007B, PUNCTUATION), FROM(0x007C, SYMBOL),
    FROM(0x007D, PUNCTUATION), FROM(0x007E, SYMBOL),      FROM(0x007F, SPACE),
    FROM(0x00A1, PUNCTUATION), FROM(0x00A2, SYMBOL),      FROM(0x00AA, LOWER),
    FROM(0x00AB, PUNCTUATION), FROM(0x00AC, SYMBOL),      FROM(0x00AD, MARK),
    FROM(0x00AE, SYMBOL),      FROM(0x00B5, LOWER),       FROM(0x00B6, PUNCTUATION),
    FROM(0x00BA, LOWER),       FROM(0x00BB, PUNCTUATION), FROM(0x00BC, DIGIT),
    FROM(0x00BF, PUNCTUATION), FROM(0x00C0, LOWER),       FROM(0x00D7, SYMBOL),
    FROM(0x00D8, LOWER),       FROM(0x00F7, SYMBOL),      FROM(0x00F8, LOWER),
    FROM(0x0300, MARK),        FROM(0x0370, LOWER),       FROM(0x037E, PUNCTUATION),
    FROM(0x037F, LOWER),       FROM(0x0387, PUNCTUATION), FROM(0x0388, LOWER),
    FROM(0x0483, MARK),        FROM(0x048A, LOWER),       FROM(0x0530, UNCASED),
    FROM(0x0589, PUNCTUATION), FROM(0x058B, UNCASED),     FROM(0x060C, PUNCTUATION),
    FROM(0x060E, UNCASED),     FROM(0x061B, PUNCTUATION), FROM(0x0620, UNCASED),
    FROM(0x0660, DIGIT),       FROM(0x066A, PUNCTUATION), FROM(0x066E, UNCASED),
    FROM(0x06D4, PUNCTUATION), FROM(0x06D5, UNCASED),     FROM(0x06F0, DIGIT),
    FROM(0x06FA, UNCASED),     FROM(0x0964, PUNCTUATION), FROM(0x0966, DIGIT),
    FROM(0x0970, UNCASED),     FROM(0x1361, PUNCTUATION), FROM(0x1369, UNCASED),
    FROM(0x1AB0, MARK),        FROM(0x1B00, UNCASED),     FROM(0x1DC0, MARK),
    FROM(0x1E00, LOWER),       FROM(0x2000, SPACE),       FROM(0x200C, MARK),
    FROM(0x2010, PUNCTUATION), FROM(0x2028, SPACE),       FROM(0x2030, PUNCTUATION),
    FROM(0x205F, SPACE),       FROM(0x2060, MARK),        FROM(0x2070, SYMBOL),
    FROM(0x20D0, MARK),        FROM(0x2100, SYMBOL),      FROM(0x2C00, UNCASED),
    FROM(0x3000, SPACE),       FROM(0x3001, PUNCTUATION), FROM(0x3005, UNCASED),
    FROM(0x3008, PUNCTUATION), FROM(0x3021, UNCASED),     FROM(0xFE00, MARK),
    FROM(0xFE30, PUNCTUATION), FROM(0xFE70, UNCASED),     FROM(0xFEFF, SPACE),
    FROM(0xFF00, PUNCTUATION), FROM(0xFF10, DIGIT),       FROM(0xFF1A, PUNCTUATION),
    FROM(0xFF21, UNCASED),     FROM(0xFFE0, SYMBOL),      FROM(0x10000, UNCASED),
    FROM(0x1F000, SYMBOL),     FROM(0x1F3FB, MARK),       FROM(0x1F400, SYMBOL),
    FROM(0x20000, UNCASED),    FROM(0xE0000, MARK)};

uint32_t tw_next_char(const uint8_t **at, const uint8_t *end) {
    const uint8_t *next = *at;
    uint32_t c = *next++;
    *at = next;
    if (c < 0x80) {
        return c;
    }
    int more = c >= 0xF0 ? 3 : c >= 0xE0 ? 2 : 1;
    if (c < 0xC2 || c > 0xF4 || end - next < more) {
        return TW_REPLACEMENT_CHAR;
    }
    uint32_t minimum = 2u << 5 * more; /* below this, a shorter form exists */
    for (c &= 0x3Fu >> more; more; more--) {
        if ((*next & 0xC0) != 0x80) {
            return TW_REPLACEMENT_CHAR;
        }
        c = c << 6 | (*next++ & 0x3F);
    }
    if (c < minimum || c > 0x10FFFF || c >> 11 == 0xD800 >> 11) {
        return TW_REPLACEMENT_CHAR;
    }
    *at = next;
    return c;
}

/* The last entry that is not above `key`, or else the first. */
static uint32_t search(const uint32_t *table, unsigned count, uint32_t key) {
    for (; count > 1; count -= count / 2) {
        if (table[count / 2] <= key) {
            table += count / 2;
        }
    }
    return *table;
}

uint32_t tw_lower(uint32_t c) {
    if (c < 0x80) {
        return c - 'A' < 26 ? c + ('a' - 'A') : c;
    }
    /* These three are too far from their lower case for the table. */
    if ((c | 4) == 0x023E) {
        return 0x2C65 + (c >> 2 & 1);
    }
    if (c == 0x1E9E) {
        return 0x00DF;
    }
    uint32_t run = search(capitals, COUNT(capitals), c << 19 | 0x7FFFF), into = c - (run >> 19);
    if (into <= (run >> 11 & 255) && !(into & run >> 10 & 1)) {
        return c + (run & 1023) - 512;
    }
    return c;
}

tw_kind tw_char_kind(uint32_t c) {
    tw_kind kind = (tw_kind)(search(stretches, COUNT(stretches), c << 3 | 7) & 7);
    return kind == TW_LOWER && tw_lower(c) != c ? TW_UPPER : kind;
}
