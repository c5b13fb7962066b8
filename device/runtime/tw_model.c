/* Opening a model. Every offset and index is checked then, so that the kernels check none. */
#include "cascade/tw_check.h"
#include "commands/tw_check.h"
#include "linear/tw_check.h"

#define CRC_FIELD offsetof(struct tw_model, crc32)

const tw_section *tw_find_section(const tw_model *model, unsigned type) {
    static const tw_section none = {0, 0, 0, 0};
    const tw_section *section = (const tw_section *)(model + 1);
    for (unsigned left = model->section_count; left; left--, section++) {
        if (section->type == type) {
            return section;
        }
    }
    return &none;
}

const void *tw_contents(const tw_model *model, unsigned type) {
    return (const uint8_t *)model + tw_find_section(model, type)->offset;
}

tw_status tw_model_open(const tw_model **opened, const void *bytes, size_t size) {
    const tw_model *model;
    const uint8_t *start = bytes;
    for (unsigned index = 0; index < 4 && index < size; index++) {
        if (start[index] != (uint8_t)(TW_MAGIC >> 8 * index)) {
            return TW_ERR_NOT_A_MODEL;
        }
    }
    if (size < TW_MIN_MODEL_BYTES) {
        return TW_ERR_TRUNCATED;
    }
    if ((uintptr_t)bytes & 3) {
        return TW_ERR_ALIGNMENT;
    }
    model = bytes;
    if (model->version - 1u >= TW_FORMAT_VERSION) {
        return TW_ERR_VERSION;
    }
    if (model->size > size) {
        return TW_ERR_TRUNCATED;
    }
    if (model->size < TW_MIN_MODEL_BYTES ||
        model->crc32 != tw_crc32(tw_crc32(0, start, CRC_FIELD), start + CRC_FIELD + 4,
                                 model->size - CRC_FIELD - 4)) {
        return TW_ERR_CHECKSUM;
    }
    tw_status status = TW_ERR_NO_KERNEL;
    if (TW_HAS_VERSION_1 && model->version == 1) {
        status = tw_linear_check(bytes);
    } else if (TW_HAS_VERSION_2 && model->version == 2) {
        status = check_table(model);
        if (status == TW_OK) {
            status = !(model->flags & TW_COMMANDS) ? tw_cascade_check(model)
                     : TW_HAS_COMMANDS             ? tw_commands_check(model)
                                                   : TW_ERR_NO_KERNEL;
        }
    }
    if (status == TW_OK) {
        *opened = model;
    }
    return status;
}

uint32_t tw_model_size(const tw_model *model) {
    return model->size;
}

uint32_t tw_model_crc32(const tw_model *model) {
    return model->crc32;
}

unsigned tw_tag_count(const tw_model *model) {
    return tw_is_version_2(model) ? tw_settings_of(model)->tag_count
                                  : ((const tw_linear_model *)model)->tag_count;
}

int tw_splits_contractions(const tw_model *model) {
    return (model->flags & TW_CONTRACTIONS) != 0;
}

const char *tw_tag_name(const tw_model *model, unsigned tag) {
    if (tag >= tw_tag_count(model)) {
        return NULL;
    }
    if (tw_is_version_2(model)) {
        const tw_u16 *names = tw_contents(model, TW_NAMES);
        return (const char *)names + names[tag];
    }
    const char *name = tw_names((const tw_linear_model *)model);
    while (tag) {
        tag -= !*name++;
    }
    return name;
}
