#include "pt/pool.h"

/* Large enough that warming up costs little; small enough that its events stay in the cache. */
#define PIECE_SIZE KIB(128)
enum { JOBS_PER_THREAD = 3 };

struct job {
	struct flow flow;
	enum { JOB_WAITING, JOB_RUNNING, JOB_READY } state;
	struct job *next; /* in its lane, or among the spare ones */
};

struct queue_of_jobs {
	const struct lane_of_trace *lane;
	size_t stretch; /* which is being cut */
	u64 position; /* of the next piece */
	struct job *first, *last;
	size_t count;
	bool is_active; /* its events are being taken */
};

struct pool {
	struct blocks blocks;
	struct flow_cache *cache; /* the taker's */
	VECTOR(pthread_t) helpers;
	size_t most_jobs;

	pthread_mutex_t mutex; /* for all that follows */
	pthread_cond_t changed;
	struct queue_of_jobs *queues;
	VECTOR(struct queue_of_jobs *) active;
	struct job *spare;
	size_t job_count;
	u64 progress;
	bool is_closing;
};

static struct flow_cache *cache_new(struct pool *pool)
{
	struct flow_cache *cache = NEW(struct flow_cache);
	cache->blocks = &pool->blocks;
	cache->viewer.machine = pool->blocks.trace->machine;
	return cache;
}

static void cache_free(struct flow_cache *cache)
{
	viewer_free(&cache->viewer);
	free(cache);
}

/* Where the pieces are cut does not depend on the number of threads, and so the events do not. */
static struct piece_of_lane cut_piece(struct pool *pool, struct queue_of_jobs *queue)
{
	const struct trace *trace = pool->blocks.trace;
	const struct stretch *stretch = &queue->lane->stretches.items[queue->stretch];
	u64 start = MAX(queue->position, stretch->start);
	/* Which instruction is sampled depends on all that came before it. */
	u64 end = pool->blocks.wants->period ? stretch->end :
					       lane_find_psb(trace, queue->lane, start + PIECE_SIZE, stretch->end);
	queue->position = end;
	queue->stretch += end == stretch->end;
	return (struct piece_of_lane){ queue->lane, stretch,
				       lane_find_last_psb(trace, queue->lane, stretch->start, start), start, end };
}

static bool can_grow(const struct queue_of_jobs *queue)
{
	return queue->stretch < queue->lane->stretches.count;
}

static struct job *add_job(struct pool *pool, struct queue_of_jobs *queue)
{
	struct job *job = pool->spare ? pool->spare : NEW(struct job);
	pool->spare = job->next;
	flow_start(&job->flow, &pool->blocks, cut_piece(pool, queue));
	job->state = JOB_WAITING;
	job->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
	queue->count++;
	pool->job_count++;
	return job;
}

/* NULL if there is nothing to do for now. */
static struct job *find_work(struct pool *pool)
{
	struct queue_of_jobs *shortest = NULL;
	FOR_EACH (queue, &pool->active) {
		if ((*queue)->first && (*queue)->first->state == JOB_WAITING)
			return (*queue)->first;
		if (can_grow(*queue) && (!shortest || (*queue)->count < shortest->count))
			shortest = *queue;
	}
	return shortest && pool->job_count < pool->most_jobs ? add_job(pool, shortest) : NULL;
}

/* Does a job, or else waits for a change. The lock is held before and after. */
static void work(struct pool *pool, struct job *job, struct flow_cache *cache)
{
	if (!job) {
		pthread_cond_wait(&pool->changed, &pool->mutex);
		return;
	}
	job->state = JOB_RUNNING;
	u64 before = MAX(flow_position(&job->flow, job->flow.next), job->flow.piece.start);
	pthread_mutex_unlock(&pool->mutex);
	flow_run(&job->flow, cache);
	lock_eagerly(&pool->mutex);
	pool->progress += flow_position(&job->flow, job->flow.next) - before;
	job->state = JOB_READY;
	pthread_cond_broadcast(&pool->changed);
}

static void *help(void *context)
{
	struct pool *pool = context;
	struct flow_cache *cache = cache_new(pool);
	lock_eagerly(&pool->mutex);
	while (!pool->is_closing)
		work(pool, find_work(pool), cache);
	pthread_mutex_unlock(&pool->mutex);
	cache_free(cache);
	return NULL;
}

struct pool *pool_new(const struct trace *trace, const struct pt_wants *wants, unsigned threads)
{
	struct pool *pool = NEW(struct pool);
	pool->blocks = (struct blocks){ trace, wants };
	pool->cache = cache_new(pool);
	pool->most_jobs = (size_t)threads * JOBS_PER_THREAD;
	pool->queues = NEW_ARRAY(struct queue_of_jobs, trace->lanes.count);
	for (size_t i = 0; i < trace->lanes.count; i++)
		pool->queues[i].lane = &trace->lanes.items[i];
	threads = MIN(threads, 1 + trace->size / PIECE_SIZE);
	for (pthread_t thread; pool->helpers.count + 1 < threads && start_helper(&thread, help, pool);)
		vector_push(&pool->helpers, thread);
	return pool;
}

static void set_active(struct pool *pool, struct queue_of_jobs *queue, bool is_active)
{
	if (queue->is_active == is_active)
		return;
	queue->is_active = is_active;
	if (is_active)
		vector_push(&pool->active, queue);
	for (size_t i = 0; !is_active && i < pool->active.count; i++)
		if (pool->active.items[i] == queue)
			pool->active.items[i] = pool->active.items[--pool->active.count];
}

static void retire(struct pool *pool, struct queue_of_jobs *queue)
{
	struct job *job = queue->first;
	queue->first = job->next;
	queue->count--;
	pool->job_count--;
	job->next = pool->spare;
	pool->spare = job;
}

bool pool_take(struct pool *pool, size_t lane, pt_event_vector *events)
{
	struct queue_of_jobs *queue = &pool->queues[lane];
	LOCK_SCOPE(&pool->mutex);
	set_active(pool, queue, true);
	for (events->count = 0; !events->count && (queue->first || can_grow(queue));) {
		struct job *job = queue->first ? queue->first : add_job(pool, queue);
		pthread_cond_broadcast(&pool->changed);
		while (job->state != JOB_READY)
			work(pool, job->state == JOB_WAITING ? job : find_work(pool), pool->cache);
		SWAP(*events, job->flow.events);
		job->state = JOB_WAITING;
		if (job->flow.state == FINISHED)
			retire(pool, queue);
	}
	set_active(pool, queue, events->count);
	pthread_cond_broadcast(&pool->changed);
	return events->count;
}

u64 pool_progress(struct pool *pool)
{
	LOCK_SCOPE(&pool->mutex);
	return pool->progress;
}

static void free_jobs(struct job *job)
{
	for (struct job *next; job; job = next) {
		next = job->next;
		flow_free(&job->flow);
		free(job);
	}
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	lock_eagerly(&pool->mutex);
	pool->is_closing = true;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->mutex);
	FOR_EACH (helper, &pool->helpers)
		pthread_join(*helper, NULL);
	FOR_EACH (queue, &pool->active)
		free_jobs((*queue)->first);
	free_jobs(pool->spare);
	vector_free(&pool->helpers);
	vector_free(&pool->active);
	free(pool->queues);
	cache_free(pool->cache);
	blocks_free(&pool->blocks);
	free(pool);
}
