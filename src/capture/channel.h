/*
 * The memory that the emulated threads share with us. Each has a slot, and a ring after all the slots. Everything that
 * a thread has traced is here, so nothing is lost when it crashes, is killed or calls exec.
 */
#pragma once

#include "capture/encoder.h"

#include <limits.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { MOST_SLOTS = 4096, BRANCH_STACK_DEPTH = 32 };

/* What a thread tells us. It waits for the answer. */
struct message {
	enum { SAY_START, SAY_NAME, SAY_MAPPING, SAY_HIT } kind;
	u64 time;
	i32 parent_pid, parent_tid; /* 0 for the first thread */
	u64 start, end, offset; /* a mapping; or the hit's address in `start` */
	bool replaces; /* other code was there before */
	u64 trigger; /* the answer to a mapping: the address of the trigger in it, or 0 */
	char text[PATH_MAX];
};

enum { SLOT_FREE, SLOT_TAKEN, SLOT_READY };

struct slot {
	atomic_int state;
	i32 pid, tid;
	_Atomic u64 head, tail; /* how many bytes were put in the ring, and taken */
	atomic_bool has_message;
	sem_t answered;
	struct message message;
	u64 address; /* of the block that it is in */
	struct encoder encoder;
};

struct channel {
	i32 reader;
	char name[16]; /* of the program */
	struct encoding encoding;
	u64 ring_size; /* a power of two */
	bool overwrites; /* else a thread waits for room in its ring */
	u64 branch_period; /* if not 0, the rings get samples with branch stacks, one for so many instructions */
	sem_t news;
	atomic_bool is_closed, is_crowded;
	_Atomic u64 time; /* no thread's is much later */
	atomic_uint slot_count, untraced_threads;
	struct slot slots[MOST_SLOTS];
};

static inline size_t channel_size(u64 ring_size)
{
	return sizeof(struct channel) + MOST_SLOTS * ring_size;
}

static inline u8 *ring_of(struct channel *channel, const struct slot *slot)
{
	return (u8 *)(channel + 1) + (slot - channel->slots) * channel->ring_size;
}

/* There must be room, unless it overwrites. */
static inline void ring_put(struct channel *channel, struct slot *slot, const void *bytes, size_t size)
{
	u64 at = slot->head & (channel->ring_size - 1), first = MIN(size, channel->ring_size - at);
	memcpy(ring_of(channel, slot) + at, bytes, first);
	memcpy(ring_of(channel, slot), (const u8 *)bytes + first, size - first);
	slot->head += size;
}
