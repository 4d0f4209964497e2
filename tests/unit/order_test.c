#include "format/queue.h"
#include "unit.h"

struct timed_sample {
	struct record_header header;
	u64 time;
};

enum { ROUNDS = 30, MOST_CPUS = 40, MOST_PER_CPU = 25 };

struct bench {
	struct events events;
	struct block_pool pool;
	struct block block;
	struct queue queue;
	struct timed_sample samples[ROUNDS * MOST_CPUS * MOST_PER_CPU];
	size_t added, taken;
	struct moment last;
};

/* One CPU's buffer. Its times may reach back into the round before, and often tie. */
static void add_buffer(struct bench *bench, u64 round, u64 *seed)
{
	struct timed_sample *first = &bench->samples[bench->added];
	size_t count = 1 + next_random(seed) % MOST_PER_CPU;
	u64 time = 1 + round * 100 + next_random(seed) % 50;
	for (size_t i = 0; i < count; i++)
		first[i] =
			(struct timed_sample){ { PERFSIFT_SAMPLE, 0, sizeof(*first) }, time += next_random(seed) % 5 };
	queue_add(&bench->queue, (struct span){ .at = { first->time, bench->queue.added },
						.begin = (u8 *)first,
						.end = (u8 *)(first + count),
						.last_time = time,
						.block = block_share(&bench->block) });
	bench->added += count;
}

static void take_what_is_ready(struct bench *bench, size_t batch_size)
{
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(walk_free) struct walk walk = { 0 };
	do {
		batch_clear(&batch);
		queue_take(&bench->queue, &bench->events, batch_size, false, &batch);
		walk_start(&walk, &batch, &bench->events, WALK_IN_ORDER);
		for (struct stored record; walk_next(&walk, &record); bench->taken++) {
			const struct timed_sample *sample = (const void *)record.bytes;
			struct moment at = { sample->time, (sample - bench->samples) * sizeof(*sample) };
			assert_memory_equal(&record.at, &at, sizeof(at));
			assert_true(is_before(bench->last, at));
			bench->last = at;
		}
	} while (batch.size);
}

static void records_come_out_by_time_and_then_by_position(void **state)
{
	for (u64 trial = 0; trial < MOST_CPUS; trial++) {
		AUTO_FREE struct bench *bench = NEW(struct bench);
		bench->block = (struct block){ .pool = &bench->pool, .users = 1 };
		events_init(&bench->events, false);
		events_add(&bench->events, &(struct perfsift_attr){ .sample_type = PERF_SAMPLE_TIME },
			   (perfsift_words){ 0 });
		u64 seed = trial;
		for (u64 round = 0; round < ROUNDS; round++) {
			for (u64 cpu = 0; cpu <= trial; cpu++)
				add_buffer(bench, round, &seed);
			queue_end_round(&bench->queue);
			take_what_is_ready(bench, 16 << trial % 10);
			assert_true(round < 2 || bench->taken);
		}
		queue_release_all(&bench->queue);
		take_what_is_ready(bench, 256);
		assert_int_equal(bench->taken, bench->added);
		assert_int_equal(bench->block.users, 1);
		queue_free(&bench->queue);
		events_free(&bench->events);
	}
}

int run_order_tests(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(records_come_out_by_time_and_then_by_position) };
	return cmocka_run_group_tests_name("order", tests, NULL, NULL);
}
