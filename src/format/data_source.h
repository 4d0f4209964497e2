/* A sample's data_src, which says where a load or store was served from, in perf's words. */
#pragma once

#include "base/buffer.h"

bool has_memory_operation(u64 source);
void put_memory_operation(struct buffer *out, u64 source);
void put_memory_level(struct buffer *out, u64 source);
void put_snoop(struct buffer *out, u64 source);
void put_tlb(struct buffer *out, u64 source);
void put_locked(struct buffer *out, u64 source);
/* Whether it was served from the CPU's own NUMA node. */
void put_locality(struct buffer *out, u64 source);
/* All of it, as `perf script` has it. */
void put_data_source(struct buffer *out, u64 source);
