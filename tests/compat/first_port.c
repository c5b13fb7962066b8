/* A board port with the first release's `flash` field. Usage: first_port MODEL. Stores the model,
 * restarts, and prints where in the flash the agent finds it. */
#include <stdio.h>
#include <string.h>

#include "tw_agent.h"

static uint32_t cells[2 * 16384 / 4], model[3000];
static unsigned syncs;

static int erase(uint32_t offset) {
    memset((uint8_t *)cells + offset, 0xFF, 2048);
    return 0;
}

static int program(uint32_t offset, const uint8_t *data, uint32_t size) {
    memcpy((uint8_t *)cells + offset, data, size);
    return offset % 4 || size % 4;
}

static int count_sync(void) {
    return !++syncs;
}

static void send(const uint8_t *bytes, size_t size) {
    (void)bytes, (void)size;
}

static const tw_board board = {
    .name = "first",
    .flash = {(const uint8_t *)cells, 2048, 16384, erase, program, count_sync},
    .send = send,
};

int main(int count, char **arguments) {
    static tw_agent agent;
    FILE *file = fopen(arguments[count - 1], "rb");
    uint32_t size = (uint32_t)fread(model, 1, sizeof model, file);
    fclose(file);
    for (int upload = 0; upload < 2; upload++) {
        tw_agent_start(&agent, &board);
        if (tw_store_begin(&agent.store, size, model[3]) ||
            tw_store_write(&agent.store, 0, (uint8_t *)model, size) ||
            tw_store_activate(&agent.store, UINT32_MAX) || !syncs) {
            return 1;
        }
        tw_agent_start(&agent, &board);
        printf("%d\n", (int)((const uint8_t *)agent.store.active->model - (uint8_t *)cells));
    }
    return 0;
}
