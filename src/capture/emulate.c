/* Records under QEMU: answers the emulated threads, and empties their rings into the recording. */
#include "base/map.h"
#include "base/text.h"
#include "capture/child.h"
#include "capture/emulated_file.h"
#include "capture/plan.h"
#include "capture/qemu.h"
#include "capture/signals.h"
#include "capture/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define FIRST_TIME NS_PER_SECOND
#define STREAMING_RING MIB(1)
#define DEFAULT_RING MIB(4)
enum { DEFAULT_BRANCH_PERIOD = 20011, LOOK_EVERY_NS = 20000000 };

struct emulator {
	const struct request *request;
	struct capture *capture;
	struct emulation emulation;
	struct channel *channel;
	int channel_fd, signals;
	struct writer writer;
	struct trigger trigger;
	struct error *error;
	u32 queues[MOST_SLOTS], queue_count; /* perf keeps each thread's trace apart by such a number */
	MAP(u64) births; /* by process */
	struct buffer copy;
	u64 hits;
	bool has_found_trigger, has_dropped, is_over;
};

static void emulator_free(struct emulator *emulator)
{
	if (emulator->channel) {
		emulator->channel->is_closed = true;
		for (unsigned i = 0; i < emulator->channel->slot_count; i++)
			if (emulator->channel->slots[i].has_message)
				sem_post(&emulator->channel->slots[i].answered);
		munmap(emulator->channel, channel_size(emulator->channel->ring_size));
	}
	close_descriptor(&emulator->channel_fd);
	if (emulator->signals >= 0)
		release_stop_signals(&emulator->signals);
	writer_close(&emulator->writer);
	trigger_free(&emulator->trigger);
	vector_free(&emulator->emulation.words);
	map_free(&emulator->births);
	buffer_free(&emulator->copy);
}

static struct encoding encoding_of(const struct resolution *resolution)
{
	int terms[TERM_COUNT];
	wanted_terms(resolution, terms);
	return (struct encoding){ terms[TERM_CYC] == 1, terms[TERM_MTC] != 0, terms[TERM_NORETCOMP] != 1,
				  terms[TERM_MTC_PERIOD] == UNSET ? 3 : terms[TERM_MTC_PERIOD] };
}

static struct error *open_channel(struct emulator *emulator)
{
	const struct request *request = emulator->request;
	bool overwrites = !request->is_full && !request->wants_branch_stacks;
	u64 ring_size = !overwrites		? STREAMING_RING :
			!request->snapshot_size ? DEFAULT_RING :
						  power_of_two_from(MAX(request->snapshot_size, KIB(64)));
	/* Only the pages that are written take memory. */
	void *memory = ftruncate(emulator->channel_fd, (off_t)channel_size(ring_size)) == 0 ?
			       mmap(NULL, channel_size(ring_size), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
				    emulator->channel_fd, 0) :
			       MAP_FAILED;
	if (memory == MAP_FAILED)
		return error_new("cannot reserve memory to share with QEMU: %m; give a smaller -snapshot-size");
	struct channel *channel = emulator->channel = memory;
	channel->reader = getpid();
	strncpy(channel->name, base_name(request->command[0]), sizeof(channel->name) - 1);
	channel->encoding = encoding_of(&request->resolution);
	channel->ring_size = ring_size;
	channel->overwrites = overwrites;
	channel->branch_period = !request->wants_branch_stacks ? 0 :
				 request->branch_period	       ? request->branch_period :
								 DEFAULT_BRANCH_PERIOD;
	channel->time = FIRST_TIME;
	sem_init(&channel->news, true, 0);
	return NULL;
}

/* Of a ring that is overwritten it takes all that there is, as perf's snapshots do. The thread may be writing. */
static void empty_ring(struct emulator *emulator, struct slot *slot)
{
	struct channel *channel = emulator->channel;
	u64 head = slot->head, size = channel->ring_size,
	    start = channel->overwrites ? head - MIN(head, size) : slot->tail;
	if (head == slot->tail)
		return;
	emulator->has_dropped |= start > slot->tail;
	emulator->copy.size = 0;
	for (u64 at = start, part; at < head; at += part)
		put_bytes(&emulator->copy, ring_of(channel, slot) + at % size, part = MIN(head - at, size - at % size));
	u64 reach = slot->head + sizeof(slot->encoder.bytes),
	    spoiled = channel->overwrites && reach > start + size ? MIN(reach - size, head) - start : 0;
	slot->tail = head;
	perfsift_bytes bytes = { (const u8 *)emulator->copy.bytes + spoiled, emulator->copy.size - spoiled };
	if (channel->branch_period)
		write_bytes(&emulator->writer, bytes.items, bytes.count);
	else if (bytes.count)
		write_trace(&emulator->writer, (struct origin){ slot->pid, slot->tid, channel->time },
			    emulator->queues[slot - channel->slots], start + spoiled, bytes);
}

#define FOR_EACH_READY(slot, channel)                                                                       \
	for (struct slot *slot = (channel)->slots; slot < (channel)->slots + (channel)->slot_count; slot++) \
		if (slot->state == SLOT_READY)

static void start_thread(struct emulator *emulator, const struct slot *slot, struct origin origin)
{
	const struct message *message = &slot->message;
	emulator->queues[slot - emulator->channel->slots] = emulator->queue_count++;
	if (origin.pid == origin.tid)
		*map_at(&emulator->births, origin.pid) = origin.time;
	if (message->parent_pid)
		write_fork(&emulator->writer, origin,
			   (struct perfsift_thread_id){ message->parent_pid, message->parent_tid });
	write_comm(&emulator->writer, origin, message->text, !message->parent_pid);
	if (!emulator->channel->branch_period)
		write_record(&emulator->writer, PERFSIFT_ITRACE_START, 0, &origin, 2 * sizeof(i32), &origin);
}

static void add_mapping(struct emulator *emulator, struct message *message, struct origin origin)
{
	/* Another thread, whose time lags, may run it first. So where nothing was, it has been there all along. */
	origin.time = message->replaces ? origin.time : *map_at(&emulator->births, origin.pid);
	write_emulated_mapping(&emulator->writer, origin, message);
	u64 offset = 0;
	bool is_program = equal(message->text, emulator->emulation.program);
	if (emulator->request->trigger && !emulator->error &&
	    (is_program || (!emulator->has_found_trigger && emulator->trigger.kind != TRIGGER_ADDRESS)))
		emulator->error = trigger_find(&emulator->trigger, message->text, &offset);
	if (offset && offset - message->offset < message->end - message->start) {
		message->trigger = message->start + offset - message->offset;
		emulator->has_found_trigger = true;
	}
}

static void take_hit(struct emulator *emulator, struct origin origin, u64 address)
{
	write_sample(&emulator->writer, TRIGGER_EVENT, origin, address, (perfsift_words){ 0 });
	emulator->hits++;
	FOR_EACH_READY(slot, emulator->channel)
	empty_ring(emulator, slot);
	emulator->is_over |= !emulator->request->is_multi_snapshot;
}

static void answer(struct emulator *emulator, struct slot *slot)
{
	struct message *message = &slot->message;
	struct origin origin = { slot->pid, slot->tid, message->time };
	message->text[sizeof(message->text) - 1] = '\0';
	if (message->kind == SAY_START)
		start_thread(emulator, slot, origin);
	else if (message->kind == SAY_NAME)
		write_comm(&emulator->writer, origin, message->text, false);
	else if (message->kind == SAY_MAPPING)
		add_mapping(emulator, message, origin);
	else
		take_hit(emulator, origin, message->start);
	if (emulator->is_over)
		emulator->channel->is_closed = true;
	slot->has_message = false;
	sem_post(&slot->answered);
}

static bool wants_last_snapshot(const struct emulator *emulator)
{
	return !emulator->channel->overwrites || !emulator->hits;
}

/* One that crashed or was killed has packets that it did not get to put in its ring. */
static void bury(struct emulator *emulator, struct slot *slot)
{
	struct channel *channel = emulator->channel;
	struct encoder *encoder = &slot->encoder;
	encoder->size = MIN(encoder->size, sizeof(encoder->bytes) * 3 / 4);
	if (encoder->is_enabled)
		encode_disable(encoder, slot->address);
	ring_put(channel, slot, encoder->bytes, encoder->size);
	channel->time = MAX(channel->time, encoder->time);
	empty_ring(emulator, slot);
	fallocate(emulator->channel_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  ring_of(channel, slot) - (u8 *)channel, (off_t)channel->ring_size);
	slot->has_message = false;
	slot->state = SLOT_FREE;
}

static void look_at_threads(struct emulator *emulator, bool looks_for_dead)
{
	struct channel *channel = emulator->channel;
	FOR_EACH_READY(slot, channel)
	{
		if (slot->has_message && !emulator->is_over)
			answer(emulator, slot);
		if (!channel->overwrites && slot->head - slot->tail >= channel->ring_size / 4)
			empty_ring(emulator, slot);
		if (looks_for_dead && syscall(SYS_tgkill, slot->pid, slot->tid, 0) != 0 && errno == ESRCH &&
		    (emulator->capture->child || wants_last_snapshot(emulator)))
			bury(emulator, slot);
	}
}

static u64 wall_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static void follow_program(struct emulator *emulator)
{
	enum { END_CHECK_NS = 2000000 };
	struct channel *channel = emulator->channel;
	for (u64 last_look = 0; !emulator->is_over && !emulator->writer.sink.failure;) {
		u64 now = wall_time(), until = now + END_CHECK_NS;
		sem_timedwait(&channel->news,
			      &(struct timespec){ (time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND) });
		bool has_ended = reap_child(emulator->capture, false),
		     is_due = atomic_exchange(&channel->is_crowded, false) || now - last_look > LOOK_EVERY_NS;
		look_at_threads(emulator, is_due || has_ended);
		last_look = is_due ? now : last_look;
		emulator->is_over |= has_ended || take_stop_signal(emulator->signals, emulator->capture->child);
	}
	channel->is_closed = true;
	FOR_EACH_READY(slot, channel)
	if (wants_last_snapshot(emulator))
		empty_ring(emulator, slot);
}

static void explain(struct emulator *emulator)
{
	const struct request *request = emulator->request;
	if (request->trigger && !emulator->has_found_trigger && !emulator->error)
		emulator->error = trigger_not_found(&emulator->trigger);
	if (request->trigger && !emulator->hits && !emulator->error)
		tell(request, "%s was never reached, so the snapshot is of the end", emulator->trigger.text);
	if (emulator->has_dropped && !emulator->hits)
		tell(request, "only the last %.3g MB of each thread's trace were kept; -full-execution keeps all",
		     (double)emulator->channel->ring_size / MIB(1));
	if (emulator->channel->untraced_threads)
		tell(request, "%u threads were not traced, since more than %d ran at once",
		     emulator->channel->untraced_threads, MOST_SLOTS);
}

struct error *record_emulated(const struct request *request, struct capture *capture)
{
	AUTO(emulator_free)
	struct emulator emulator = { request, capture, .channel_fd = memfd_create("perfsift", 0), .signals = -1 };
	struct emulation *emulation = &emulator.emulation;
	TRY(plan_emulation(request->command, emulator.channel_fd, emulation, &capture->arena));
	if (!request->wants_branch_stacks && !equal(emulation->arch, "x86_64"))
		return error_new("%s is for Arm, and Intel PT is for x86; --branch-stacks works for both",
				 emulation->program);
	AUTO_FREE char *program = realpath(emulation->program, NULL);
	emulation->program = program ? program : emulation->program;
	if (request->trigger)
		TRY(trigger_parse(&emulator.trigger, request->trigger, emulation->program));
	TRY(open_channel(&emulator));
	const char *path = request->recording ? request->recording :
						arena_format(&capture->arena, "%s/perf.data", request->directory);
	TRY(open_emulated_file(&emulator.writer, emulator.channel, emulation->arch, request->trigger, path));
	tell(request, "emulating with QEMU, and recording %s",
	     request->wants_branch_stacks ? "branch stacks" : "every branch as Intel PT");
	emulator.signals = catch_stop_signals();
	struct held_program qemu = { 0 };
	TRY(hold_program((char **)emulation->words.items, &qemu));
	capture->child = qemu.pid;
	TRY(start_program((char **)emulation->words.items, &qemu));
	follow_program(&emulator);
	if (!emulator.queue_count)
		return error_new("QEMU could not run %s", emulation->program);
	explain(&emulator);
	struct error *error = writer_commit(&emulator.writer);
	if (!error)
		vector_push(&capture->recordings, path);
	error_free(error ? emulator.error : NULL);
	return error ? error : emulator.error;
}
