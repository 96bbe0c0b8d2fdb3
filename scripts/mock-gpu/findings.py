"""What an instrumented shader reports about each of its workgroup variables."""

from enum import IntFlag

# These are the dimensions of `findings` in driver.c.
MAX_MODULES = 16384
MAX_VARIABLES = 16
# This is the first dimension of `log` there.
LOG_RECORDS = 1 << 23


class Finding(IntFlag):
    RAN = 1
    READ_OF_UNWRITTEN_MEMORY = 2
    READ_AFTER_WRITE = 4
    WRITE_AFTER_WRITE = 8
    WRITE_AFTER_READ = 16
