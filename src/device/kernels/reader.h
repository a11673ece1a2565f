/* For hosts that cannot read a device's variables, as in OpenCL: a kernel that hands the mailbox over. */
#ifndef FOIBLE_DEVICE_KERNELS_READER_H
#define FOIBLE_DEVICE_KERNELS_READER_H

#include "device/target/state.h"

/* One thread runs it on a buffer of reader_size bytes. It copies the mailbox there, then each string that the mailbox
 * points to, and zeroes the mailbox. Where that is an argument, it is this kernel's last too. */
#define READER_KERNEL "foible_take_exception"

/* For device_complete. It adds nothing if the protocol has no mailbox. */
void reader_define(Device *device);
size_t reader_size(const Device *device);
/* Where the string of PART_TYPE or PART_REASON goes. */
size_t reader_text_offset(const Device *device, PartName part);

#endif
