/* Clock steps through cpufreq, and the temperature and throttling. */
#include "linux.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT_SIZE 2048
#define PI_THROTTLED_NOW 0xF /* low voltage, capped, throttled, soft temperature limit */
/* The kernel may change the speed a little after the write returns. */
#define SETTLE_TRIES 20
#define SETTLE_PAUSE_US 5000

static const char *sysfs, *cpufreq = "devices/system/cpu/cpufreq/policy0";
static uint32_t steps_khz[TW_MAX_STEPS], step_count, asked_khz;

/* Prepared in advance, since a signal handler may not format text. */
static char governor_path[PATH_MAX], speed_path[PATH_MAX];
static char saved_governor[TEXT_SIZE], saved_speed[TEXT_SIZE];
static volatile sig_atomic_t changed;

static int read_text(const char *folder, const char *name, char text[TEXT_SIZE]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", sysfs, folder, name);
    int file = open(path, O_RDONLY);
    ssize_t size = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);
    if (file >= 0) {
        close(file);
    }
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

static int32_t read_number(const char *folder, const char *name, int base) {
    char text[TEXT_SIZE], *end = text;
    long number = read_text(folder, name, text) ? strtol(text, &end, base) : 0;
    return end == text ? TW_UNKNOWN : (int32_t)number;
}

static int write_text(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_TRUNC);
    if (file < 0) {
        return -1;
    }
    int short_write = write(file, text, strlen(text)) != (ssize_t)strlen(text);
    return close(file) || short_write;
}

static uint32_t clock_khz(void) {
    /* The first asks the hardware, but only root may read it. */
    int32_t khz = read_number(cpufreq, "cpuinfo_cur_freq", 10);
    khz = khz > 0 ? khz : read_number(cpufreq, "scaling_cur_freq", 10);
    return khz > 0 ? (uint32_t)khz : 0;
}

static int set_step(unsigned step) {
    char speed[16];
    if (!changed && !read_text(cpufreq, "scaling_governor", saved_governor)) {
        return -1;
    }
    if (!changed && !strncmp(saved_governor, "userspace", strlen("userspace"))) {
        read_text(cpufreq, "scaling_setspeed", saved_speed);
    }
    changed = 1;
    snprintf(speed, sizeof speed, "%u\n", (unsigned)steps_khz[step]);
    if (write_text(governor_path, "userspace\n") || write_text(speed_path, speed)) {
        return -1;
    }
    for (int tries = 0; tries < SETTLE_TRIES && clock_khz() != steps_khz[step]; tries++) {
        usleep(SETTLE_PAUSE_US);
    }
    asked_khz = steps_khz[step];
    return 0;
}

void linux_restore_clock(void) {
    if (changed && !write_text(governor_path, saved_governor) && saved_speed[0]) {
        write_text(speed_path, saved_speed);
    }
}

static void health(tw_health *found) {
    int32_t flags = read_number("devices/platform/soc/soc:firmware", "get_throttled", 16);
    int32_t ceiling = read_number(cpufreq, "scaling_max_freq", 10);
    found->millicelsius = read_number("class/thermal/thermal_zone0", "temp", 10);
    if (flags != TW_UNKNOWN || ceiling != TW_UNKNOWN) {
        /* The kernel cools a core by lowering its ceiling; a Raspberry Pi's firmware sets flags. */
        found->throttled = (flags != TW_UNKNOWN && (flags & PI_THROTTLED_NOW)) ||
                           (ceiling != TW_UNKNOWN && (uint32_t)ceiling < asked_khz);
    }
}

static void add_step(unsigned long khz) {
    uint32_t at = 0;
    while (at < step_count && steps_khz[at] < khz) {
        at++;
    }
    if (khz && khz <= INT32_MAX && step_count < TW_MAX_STEPS &&
        (at == step_count || steps_khz[at] != khz)) {
        memmove(steps_khz + at + 1, steps_khz + at, (step_count++ - at) * sizeof *steps_khz);
        steps_khz[at] = (uint32_t)khz;
    }
}

static void add_steps(const char *name) {
    char text[TEXT_SIZE], *end;
    read_text(cpufreq, name, text);
    for (char *next = text;; next = end) {
        add_step(strtoul(next, &end, 10));
        if (end == next) {
            return;
        }
    }
}

void linux_open_sysfs(tw_board *board, const char *root) {
    char text[TEXT_SIZE];
    sysfs = root;
    if (!read_text(cpufreq, "scaling_governor", text)) {
        cpufreq = "devices/system/cpu/cpu0/cpufreq"; /* older kernels */
    }
    snprintf(governor_path, sizeof governor_path, "%s/%s/scaling_governor", sysfs, cpufreq);
    snprintf(speed_path, sizeof speed_path, "%s/%s/scaling_setspeed", sysfs, cpufreq);
    add_steps("scaling_available_frequencies");
    if (!step_count) {
        add_steps("cpuinfo_min_freq");
        add_steps("cpuinfo_max_freq");
    }
    board->steps_khz = steps_khz;
    board->step_count = step_count;
    board->clock_khz = clock_khz;
    board->set_step = set_step;
    board->health = health;
}
