/* Private: checking every offset and index of a version 1 file. */
#ifndef TW_LINEAR_CHECK_H
#define TW_LINEAR_CHECK_H

#include "tw_groups.h"

static int row_is_valid(const uint8_t *at, const uint8_t *end, unsigned flags, unsigned cells) {
    for (; flags & TW_NARROW && end - at >= 3; at += 3) {
        if (at[0] >= cells || at[1] >= cells) {
            return 0;
        }
    }
    for (; end - at >= 2; at += 2) {
        if (at[0] >= cells) {
            return 0;
        }
    }
    return at == end;
}

static int bucket_is_valid(const uint8_t *at, const uint8_t *end, unsigned flags, unsigned cells,
                           unsigned class_bytes) {
    if (flags & TW_DIRECT) {
        return row_is_valid(at, end, flags, cells);
    }
    while (end - at >= 2) {
        unsigned weights = at[1] & 15;
        at += 2;
        if (flags & TW_LONG_FINGERPRINT || weights == TW_LONG_ROW) {
            if (at == end) {
                return 0;
            }
            weights = *at++;
        }
        unsigned size = class_bytes + tw_row_bytes(flags, weights);
        if ((size_t)(end - at) < size || !row_is_valid(at + class_bytes, at + size, flags, cells)) {
            return 0;
        }
        at += size;
    }
    return at == end;
}

static int table_is_valid(const tw_linear_model *model, const tw_group *group,
                          unsigned class_bytes) {
    unsigned flags = group->flags, width = flags & TW_LONG_OFFSETS ? 4 : 2;
    if (group->offset > model->size || group->offset & (width - 1)) {
        return 0;
    }
    uint32_t room = model->size - group->offset;
    if ((group->buckets + 1u) * width > room) {
        return 0;
    }
    const uint8_t *directory = (const uint8_t *)model + group->offset;
    unsigned cells = group->rows * tw_stride(model);
    for (unsigned bucket = 0; bucket < group->buckets; bucket++) {
        uint32_t start = tw_bucket_start(directory, flags, bucket);
        uint32_t end = tw_bucket_start(directory, flags, bucket + 1);
        if (start > end || end > room ||
            !bucket_is_valid(directory + start, directory + end, flags, cells, class_bytes)) {
            return 0;
        }
    }
    return 1;
}

static int groups_are_valid(const tw_linear_model *model) {
    const tw_group *groups = tw_groups(model);
    unsigned slots = TW_SLOTS + model->earlier_count;
    for (unsigned index = 0; index < tw_all_groups(model); index++) {
        const tw_group *group = groups + index;
        unsigned is_lexicon = index == 0 && model->flags & TW_LEXICON;
        for (unsigned atom = 0; atom < 3; atom++) {
            if (group->atoms[atom] >= slots && (atom == 0 || group->atoms[atom] != TW_NO_ATOM)) {
                return 0;
            }
        }
        if (group->flags > TW_GROUP_FLAGS || !group->buckets || !group->rows ||
            group->first_row + group->rows > model->window_rows ||
            (is_lexicon && group->flags & TW_DIRECT) ||
            (index == model->group_count && group->rows != 1) ||
            (TW_HAS_PACKED && !model->dense_offset && !table_is_valid(model, group, is_lexicon))) {
            return 0;
        }
    }
    for (unsigned index = 0; index < model->earlier_count; index++) {
        if (tw_earlier(model)[index] >= TW_SLOTS + index) {
            return 0;
        }
    }
    return 1;
}

static int names_are_valid(const tw_linear_model *model) {
    const char *at = tw_names(model), *end = at + model->names_size;
    /* The name after the last tag's is that of the label which the model learned. */
    for (unsigned tag = 0; tag <= model->tag_count; tag++) {
        const char *start = at;
        while (at < end && *at) {
            at++;
        }
        int has_type = model->flags & TW_SPANS && tag && tag < model->tag_count;
        if (at == end || (has_type && at - start < 2)) {
            return 0;
        }
        at++;
    }
    return 1;
}

static int dense_is_valid(const tw_linear_model *model) {
    uint32_t words = 2 + tw_dense_quads(model), at = model->dense_offset / 4;
    if (model->dense_offset & 3 || model->beam_width || model->flags & TW_LEXICON) {
        return 0;
    }
    for (uint32_t feature = 0; feature < model->feature_count; feature++, at += words) {
        if (at + words > model->size / 4 || ((const tw_u32 *)model)[at + 1] >= model->group_count) {
            return 0;
        }
    }
    return 1;
}

static int header_is_valid(const tw_linear_model *model) {
    uint32_t tables = sizeof *model + 2 * tw_stride(model) + model->earlier_count +
                      tw_all_groups(model) * sizeof(tw_group) + model->names_size;
    unsigned min_common = model->flags & TW_LEXICON ? 1 : 0;
    return tables <= model->size && model->flags <= TW_MODEL_FLAGS && model->scale &&
           model->first_inside && model->first_inside <= model->tag_count &&
           (model->flags & TW_SPANS ? model->tag_count < 2 * model->first_inside
                                    : model->first_inside == model->tag_count) &&
           model->filler_tag < (model->flags & TW_SPANS ? 1 : model->tag_count) &&
           model->group_count <= TW_MAX_GROUPS && min_common <= model->common_groups &&
           model->common_groups <= model->group_count && model->reach < model->window_rows &&
           model->window_rows <= TW_MAX_ROWS && model->lookahead <= TW_MAX_LOOKAHEAD &&
           model->beam_margin <= INT16_MAX;
}

static tw_status tw_linear_check(const tw_linear_model *model) {
    if (!header_is_valid(model) || !names_are_valid(model) || !groups_are_valid(model)) {
        return TW_ERR_MALFORMED;
    }
    if (!model->dense_offset) {
        return TW_HAS_PACKED ? TW_OK : TW_ERR_NO_KERNEL;
    }
    return !TW_HAS_DENSE ? TW_ERR_NO_DENSE : dense_is_valid(model) ? TW_OK : TW_ERR_MALFORMED;
}

#endif
