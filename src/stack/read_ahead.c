#include "stack/read_ahead.h"

enum { DEPTH = 16 };

struct read_ahead {
	struct session *session;
	pthread_t thread;
	struct share shares[DEPTH]; /* a ring */
	struct turns filled, taken;
	bool is_over; /* the last was taken */
};

static void *read_batches(void *context)
{
	struct read_ahead *ahead = context;
	for (size_t number = 0;; number++) {
		/* Reading is the faster side, so it sleeps until half the ring is free rather than spin. */
		if (number - ahead->taken.current >= DEPTH)
			turn_sleep(&ahead->taken, number - DEPTH / 2);
		bool is_filled = session_next_batch(ahead->session, &ahead->shares[number % DEPTH]);
		turn_end(&ahead->filled);
		if (!is_filled)
			return NULL;
	}
}

struct read_ahead *read_ahead_start(struct session *session)
{
	AUTO_FREE struct read_ahead *ahead = NEW(struct read_ahead);
	ahead->session = session;
	return start_helper(&ahead->thread, read_batches, ahead) ? MOVE(ahead) : NULL;
}

bool read_ahead_take(struct read_ahead *ahead, struct share *share)
{
	size_t number = ahead->taken.current;
	turn_wait(&ahead->filled, number + 1);
	share_exchange(&ahead->shares[number % DEPTH], share);
	turn_end(&ahead->taken);
	ahead->is_over = !share->is_filled;
	return share->is_filled;
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	session_stop(ahead->session);
	struct share spent = { 0 };
	while (!ahead->is_over)
		read_ahead_take(ahead, &spent);
	pthread_join(ahead->thread, NULL);
	share_free(&spent);
	for (size_t i = 0; i < DEPTH; i++)
		share_free(&ahead->shares[i]);
	free(ahead);
}
