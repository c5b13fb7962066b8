#include "tw_chars.h"

#define COUNT(table) (sizeof(table) / sizeof(table)[0])

/* Runs of capitals in U+0080-024F, 0370-052F and 1E00-1FFF, with the distance to their lower
 * case. Where `alternate` is 1, every second letter of the run is a capital. */
static const struct {
    uint16_t first;
    int16_t distance;
    uint8_t extent, alternate;
} capitals[] = {
    {0x00C0, 32, 22, 0},   {0x00D8, 32, 6, 0},    {0x0100, 1, 46, 1},    {0x0130, -199, 0, 0},
    {0x0132, 1, 4, 1},     {0x0139, 1, 14, 1},    {0x014A, 1, 44, 1},    {0x0178, -121, 0, 0},
    {0x0179, 1, 4, 1},     {0x0181, 210, 0, 0},   {0x0182, 1, 2, 1},     {0x0186, 206, 0, 0},
    {0x0187, 1, 0, 0},     {0x0189, 205, 1, 0},   {0x018B, 1, 0, 0},     {0x018E, 79, 0, 0},
    {0x018F, 202, 0, 0},   {0x0190, 203, 0, 0},   {0x0191, 1, 0, 0},     {0x0193, 205, 0, 0},
    {0x0194, 207, 0, 0},   {0x0196, 211, 0, 0},   {0x0197, 209, 0, 0},   {0x0198, 1, 0, 0},
    {0x019C, 211, 0, 0},   {0x019D, 213, 0, 0},   {0x019F, 214, 0, 0},   {0x01A0, 1, 4, 1},
    {0x01A6, 218, 0, 0},   {0x01A7, 1, 0, 0},     {0x01A9, 218, 0, 0},   {0x01AC, 1, 0, 0},
    {0x01AE, 218, 0, 0},   {0x01AF, 1, 0, 0},     {0x01B1, 217, 1, 0},   {0x01B3, 1, 2, 1},
    {0x01B7, 219, 0, 0},   {0x01B8, 1, 0, 0},     {0x01BC, 1, 0, 0},     {0x01C4, 2, 0, 0},
    {0x01C5, 1, 0, 0},     {0x01C7, 2, 0, 0},     {0x01C8, 1, 0, 0},     {0x01CA, 2, 0, 0},
    {0x01CB, 1, 16, 1},    {0x01DE, 1, 16, 1},    {0x01F1, 2, 0, 0},     {0x01F2, 1, 2, 1},
    {0x01F6, -97, 0, 0},   {0x01F7, -56, 0, 0},   {0x01F8, 1, 38, 1},    {0x0220, -130, 0, 0},
    {0x0222, 1, 16, 1},    {0x023A, 10795, 0, 0}, {0x023B, 1, 0, 0},     {0x023D, -163, 0, 0},
    {0x023E, 10792, 0, 0}, {0x0241, 1, 0, 0},     {0x0243, -195, 0, 0},  {0x0244, 69, 0, 0},
    {0x0245, 71, 0, 0},    {0x0246, 1, 8, 1},     {0x0370, 1, 2, 1},     {0x0376, 1, 0, 0},
    {0x037F, 116, 0, 0},   {0x0386, 38, 0, 0},    {0x0388, 37, 2, 0},    {0x038C, 64, 0, 0},
    {0x038E, 63, 1, 0},    {0x0391, 32, 16, 0},   {0x03A3, 32, 8, 0},    {0x03CF, 8, 0, 0},
    {0x03D8, 1, 22, 1},    {0x03F4, -60, 0, 0},   {0x03F7, 1, 0, 0},     {0x03F9, -7, 0, 0},
    {0x03FA, 1, 0, 0},     {0x03FD, -130, 2, 0},  {0x0400, 80, 15, 0},   {0x0410, 32, 31, 0},
    {0x0460, 1, 32, 1},    {0x048A, 1, 52, 1},    {0x04C0, 15, 0, 0},    {0x04C1, 1, 12, 1},
    {0x04D0, 1, 94, 1},    {0x1E00, 1, 148, 1},   {0x1E9E, -7615, 0, 0}, {0x1EA0, 1, 94, 1},
    {0x1F08, -8, 7, 0},    {0x1F18, -8, 5, 0},    {0x1F28, -8, 7, 0},    {0x1F38, -8, 7, 0},
    {0x1F48, -8, 5, 0},    {0x1F59, -8, 6, 1},    {0x1F68, -8, 7, 0},    {0x1F88, -8, 7, 0},
    {0x1F98, -8, 7, 0},    {0x1FA8, -8, 7, 0},    {0x1FB8, -8, 1, 0},    {0x1FBA, -74, 1, 0},
    {0x1FBC, -9, 0, 0},    {0x1FC8, -86, 3, 0},   {0x1FCC, -9, 0, 0},    {0x1FD8, -8, 1, 0},
    {0x1FDA, -100, 1, 0},  {0x1FE8, -8, 1, 0},    {0x1FEA, -112, 1, 0},  {0x1FEC, -7, 0, 0},
    {0x1FF8, -128, 1, 0},  {0x1FFA, -126, 1, 0},  {0x1FFC, -9, 0, 0}};

/* Each entry is the first code point of a stretch, and the kind of all that it holds. */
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
    uint32_t least = 2u << 5 * more; /* below this, a shorter form exists */
    for (c &= 0x3Fu >> more; more; more--) {
        if ((*next & 0xC0) != 0x80) {
            return TW_REPLACEMENT_CHAR;
        }
        c = c << 6 | (*next++ & 0x3F);
    }
    if (c < least || c > 0x10FFFF || c >> 11 == 0xD800 >> 11) {
        return TW_REPLACEMENT_CHAR;
    }
    *at = next;
    return c;
}

uint32_t tw_lower(uint32_t c) {
    if (c < 0x80) {
        return c - 'A' < 26 ? c + ('a' - 'A') : c;
    }
    unsigned low = 0, high = COUNT(capitals);
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (capitals[middle].first <= c) {
            low = middle;
        } else {
            high = middle;
        }
    }
    uint32_t into = c - capitals[low].first;
    if (into <= capitals[low].extent && !(into & capitals[low].alternate)) {
        return c + (uint32_t)capitals[low].distance;
    }
    return c;
}

tw_kind tw_char_kind(uint32_t c) {
    unsigned low = 0, high = COUNT(stretches);
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (stretches[middle] >> 3 <= c) {
            low = middle;
        } else {
            high = middle;
        }
    }
    tw_kind kind = (tw_kind)(stretches[low] & 7);
    return kind == TW_LOWER && tw_lower(c) != c ? TW_UPPER : kind;
}
