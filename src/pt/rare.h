/* The packets other than outcomes, targets and times; and all of them while the flow is out of step. */
#pragma once

#include "pt/walk.h"

/* The first packet from `next` on that is not about time, and where it is. PAD if there is none. */
struct packet flow_peek(const struct flow *flow, const u8 *next, const u8 **at);
/* Passes that packet, and returns where it was. */
const u8 *flow_take(struct flow *flow);
/* A branch that may change the mode or the address space. */
const struct block_of_code *flow_leap_far(struct flow *flow, u64 from, u64 to, unsigned flags, unsigned size);
/* Acts on the packet at `next`, and on those that belong to it. */
void flow_take_rare(struct flow *flow);
