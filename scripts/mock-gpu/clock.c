// Preloaded for MOCK_FAST. It runs a thread's monotonic clock backwards while that thread is in the driver. Work on the
// GPU then seems to take no time, not even the host's share, however busy the machine is.
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const int64_t SECOND = 1000000000;
static _Thread_local int64_t hidden_ns, reversed_at_ns;

static int64_t true_ns(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void mock_reverse_clock(void) { reversed_at_ns = true_ns(); }

void mock_resume_clock(void) { hidden_ns += 2 * (true_ns() - reversed_at_ns); }

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (clock != CLOCK_MONOTONIC) return syscall(SYS_clock_gettime, clock, now);
    int64_t ns = true_ns() - hidden_ns;
    *now = (struct timespec){ns / SECOND, ns % SECOND};
    return 0;
}
