/* Follows one emulated thread from block to block. */
#include "capture/plugin/plugin.h"

#include "capture/writer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* So that a system call shows on the timeline. */
enum { TIME_IN_KERNEL = 100 };

static _Thread_local __attribute__((tls_model("initial-exec"))) struct thread *current;
static pthread_key_t ending;

/* Waits a little. False if nobody is listening any more. */
static bool wait_for_reader(sem_t *semaphore)
{
	struct timespec soon;
	clock_gettime(CLOCK_REALTIME, &soon);
	soon.tv_sec++;
	sem_post(&plugin.channel->news);
	if ((semaphore ? sem_timedwait(semaphore, &soon) : usleep(100)) != 0 || !semaphore)
		if (kill(plugin.channel->reader, 0) != 0 && errno == ESRCH)
			plugin.channel->is_closed = true;
	return !plugin.channel->is_closed;
}

void send_message(struct thread *thread, int kind)
{
	struct slot *slot = thread->slot;
	slot->message.kind = kind;
	slot->message.time = slot->encoder.time;
	slot->has_message = true;
	while (slot->has_message && wait_for_reader(&slot->answered))
		continue;
}

static void publish(struct thread *thread, const void *bytes, size_t size)
{
	struct channel *channel = plugin.channel;
	struct slot *slot = thread->slot;
	/* The rest is for what the reader adds when the thread has ended. */
	u64 room = channel->ring_size - sizeof(slot->encoder.bytes) - size, half = channel->ring_size / 2;
	while (!channel->overwrites && slot->head - slot->tail > room && wait_for_reader(NULL))
		continue;
	if (channel->is_closed) {
		thread->slot = NULL;
		return;
	}
	ring_put(channel, slot, bytes, size);
	if (!channel->overwrites && slot->head % half < size)
		sem_post(&channel->news);
	for (u64 time = channel->time; time < slot->encoder.time;)
		atomic_compare_exchange_weak(&channel->time, &time, slot->encoder.time);
}

static void publish_packets(struct thread *thread)
{
	struct encoder *encoder = &thread->slot->encoder;
	publish(thread, encoder->bytes, encoder->size);
	encoder->since_psb += encoder->size;
	encoder->size = 0;
}

static struct slot *take_slot(struct channel *channel)
{
	enum { MOST_TRIES = 5000 };
	for (int tries = 0; tries < MOST_TRIES && !channel->is_closed; tries++, wait_for_reader(NULL)) {
		for (unsigned i = 0; i < MOST_SLOTS; i++) {
			if (channel->slots[i].state != SLOT_FREE ||
			    !atomic_compare_exchange_strong(&channel->slots[i].state, &(int){ SLOT_FREE }, SLOT_TAKEN))
				continue;
			for (unsigned count = channel->slot_count; count <= i;)
				atomic_compare_exchange_weak(&channel->slot_count, &count, i + 1);
			return &channel->slots[i];
		}
		channel->is_crowded = true;
	}
	channel->untraced_threads++;
	return NULL;
}

static void make_key(void)
{
	pthread_key_create(&ending, free);
}

static __attribute__((noinline)) struct thread *start_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct thread *thread = current = NEW(struct thread);
	pthread_once(&once, make_key);
	pthread_setspecific(ending, thread);
	struct slot *slot = thread->slot = take_slot(plugin.channel);
	if (!slot)
		return thread;
	slot->pid = getpid();
	slot->tid = gettid();
	slot->head = slot->tail = 0;
	slot->encoder = (struct encoder){ plugin.channel->encoding, .time = plugin.channel->time + TIME_IN_KERNEL,
					  .since_psb = PSB_PERIOD };
	slot->encoder.written_time = slot->encoder.time;
	sem_init(&slot->answered, true, 0);
	slot->state = SLOT_READY;
	prctl(PR_GET_NAME, thread->name);
	slot->message = (struct message){ .parent_pid = plugin.parent_pid, .parent_tid = plugin.parent_tid };
	memcpy(slot->message.text, thread->name, sizeof(thread->name));
	send_message(thread, SAY_START);
	thread->next_sample = slot->encoder.time + plugin.channel->branch_period;
	return thread;
}

struct thread *this_thread(void)
{
	return likely(current) ? current : start_thread();
}

void forget_this_thread(void)
{
	current = NULL;
}

/* Intervals vary, so that no loop is always caught at the same place. */
static void take_sample(struct thread *thread, u64 address)
{
	const struct slot *slot = thread->slot;
	u64 period = plugin.channel->branch_period, depth = MIN(thread->branch_count, BRANCH_STACK_DEPTH);
	u64 words[7 + 3 * BRANCH_STACK_DEPTH] = {
		0, id_of_written(0), address, (u64)slot->tid << 32 | (u32)slot->pid, slot->encoder.time, period, depth
	};
	for (u64 i = 0; i < depth; i++) {
		enum { PREDICTED = 2 };
		memcpy(&words[7 + 3 * i], thread->branches[(thread->branch_count - 1 - i) % BRANCH_STACK_DEPTH],
		       2 * sizeof(u64));
		words[9 + 3 * i] = PREDICTED;
	}
	size_t size = (7 + 3 * depth) * sizeof(u64);
	words[0] = PERF_RECORD_SAMPLE | (u64)PERF_RECORD_MISC_USER << 32 | size << 48;
	thread->random = thread->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	thread->next_sample = slot->encoder.time + period / 2 + (thread->random >> 24) % period + 1;
	publish(thread, words, size);
}

/* The block was left for `to`, as its last instruction can do. */
ALWAYS_INLINE void leave_block(struct thread *thread, const struct translated *block, u64 to)
{
	struct encoder *encoder = &thread->slot->encoder;
	if (unlikely(plugin.channel->branch_period)) {
		if (block->kind != STEP_PLAIN && (block->kind != STEP_CONDITIONAL || to != block->end))
			memcpy(thread->branches[thread->branch_count++ % BRANCH_STACK_DEPTH],
			       (u64[]){ block->last, to }, 2 * sizeof(u64));
		return;
	}
	if (block->kind == STEP_CONDITIONAL)
		encode_outcome(encoder, to != block->end);
	else if (block->kind == STEP_RETURN)
		encode_return(encoder, to);
	else if ((block->kind == STEP_CALL && to != block->end) || block->kind == STEP_INDIRECT_CALL)
		encode_call(encoder, block->end);
	if (block->kind >= STEP_INDIRECT_CALL)
		encode_target(encoder, to);
}

/* A signal may come after any block, and after an indirect branch only its handler's address gives it away. */
ALWAYS_INLINE bool can_lead_to(const struct translated *block, const struct translated *next)
{
	if (block->kind > STEP_CONDITIONAL)
		return !atomic_load_explicit(&next->is_handler, memory_order_relaxed) && next->start != block->last;
	return next->start == block->target || (next->start == block->end && (block->kind == STEP_CONDITIONAL));
}

static void disable(struct thread *thread, u64 interrupted)
{
	if (!plugin.channel->branch_period && thread->slot->encoder.is_enabled)
		encode_disable(&thread->slot->encoder, interrupted);
}

static void enable(struct thread *thread, u64 address)
{
	struct encoder *encoder = &thread->slot->encoder;
	/* What other threads did before this one could go on must not seem to come later. */
	encoder->time = MAX(encoder->time, plugin.channel->time) + TIME_IN_KERNEL;
	if (plugin.channel->branch_period)
		return;
	if (is_psb_due(encoder))
		encode_psb(encoder, 0);
	encode_enable(encoder, address);
}

static void enter_handler(struct thread *thread, const struct translated *interrupted)
{
	thread->interrupted[thread->signal_depth++ % MOST_NESTED_SIGNALS] = interrupted;
}

/*
 * QEMU delivers a signal after a block, but where that block led is seen only once the handler is done. So in the
 * trace the signal comes just before the block's branch.
 */
static __attribute__((noinline)) void enter_unexpectedly(struct thread *thread, const struct translated *next)
{
	const struct translated *block = thread->block, *resumed = MOVE(thread->resumed);
	/* A repeated or restarted instruction begins a block of its own. */
	if (block && next->start >= block->start && next->start <= block->last && !next->is_handler)
		return;
	if (block)
		disable(thread, block->kind == STEP_PLAIN ? block->end : block->last);
	if (block || next->is_handler)
		enter_handler(thread, block ? block : resumed);
	bool is_branch_due =
		!block && resumed && resumed->kind != STEP_PLAIN && !next->is_handler && can_lead_to(resumed, next);
	enable(thread, is_branch_due ? resumed->last : next->start);
	if (is_branch_due)
		leave_block(thread, resumed, next->start);
}

void enter_block(unsigned cpu, void *translated)
{
	const struct translated *next = translated;
	struct thread *thread = this_thread();
	struct slot *slot = thread->slot;
	if (unlikely(!slot))
		return;
	if (likely(thread->block && can_lead_to(thread->block, next)))
		leave_block(thread, thread->block, next->start);
	else
		enter_unexpectedly(thread, next);
	thread->block = next;
	slot->address = next->start;
	if (unlikely(plugin.channel->branch_period)) {
		if (slot->encoder.time + next->count > thread->next_sample)
			take_sample(thread, next->start);
	} else if (unlikely(is_psb_due(&slot->encoder))) {
		encode_psb(&slot->encoder, next->start);
		publish_packets(thread);
	}
	slot->encoder.time += next->count;
}

void enter_syscall(struct thread *thread, bool returns_from_signal)
{
	if (returns_from_signal && thread->signal_depth)
		thread->resumed = thread->interrupted[--thread->signal_depth % MOST_NESTED_SIGNALS];
	if (!thread->slot)
		return;
	disable(thread, thread->block && thread->block->kind != STEP_FAR ? thread->block->start : 0);
	thread->block = NULL;
	publish_packets(thread);
}

void hit_trigger(unsigned cpu, void *address)
{
	struct thread *thread = this_thread();
	if (!thread->slot)
		return;
	struct slot *slot = thread->slot;
	slot->encoder.time++;
	disable(thread, slot->message.start = (uintptr_t)address);
	publish_packets(thread);
	if (thread->slot)
		send_message(thread, SAY_HIT);
	if (thread->slot)
		enable(thread, slot->address = (uintptr_t)address);
}
