#include "stack/filter.h"

#include "base/text.h"

#define COPY(member)                     \
	FOR_EACH (item, &filter->member) \
	vector_push(&copy.member, *item)

struct filter filter_copy(const struct filter *filter)
{
	struct filter copy = { 0 };
	COPY(events);
	COPY(comms);
	COPY(dsos);
	COPY(symbols);
	COPY(pids);
	COPY(tids);
	COPY(cpus);
	COPY(times);
	COPY(shares);
	return copy;
}

void filter_free(struct filter *filter)
{
	vector_free(&filter->events);
	vector_free(&filter->comms);
	vector_free(&filter->dsos);
	vector_free(&filter->symbols);
	vector_free(&filter->pids);
	vector_free(&filter->tids);
	vector_free(&filter->cpus);
	vector_free(&filter->times);
	vector_free(&filter->shares);
}

bool filter_is_empty(const struct filter *filter)
{
	return !(filter->events.count || filter->comms.count || filter->dsos.count || filter->symbols.count ||
		 filter->pids.count || filter->tids.count || filter->cpus.count || filter->times.count);
}

bool passes_intervals(const interval_vector *intervals, u64 value)
{
	FOR_EACH (interval, intervals)
		if (value >= interval->first && value <= interval->last)
			return true;
	return !intervals->count;
}

static bool passes_names(const string_vector *names, const char *name)
{
	return !names->count || name_index(names->items, names->count, name) >= 0;
}

bool filter_passes_thread(const struct filter *filter, i32 pid, i32 tid, const char *name)
{
	return passes_intervals(&filter->pids, pid) && passes_intervals(&filter->tids, tid) &&
	       passes_names(&filter->comms, name);
}

/* "cycles" also stands for "cycles:ppp" and "cycles/period=1000/". */
static bool names_event(const char *wanted, const struct perfsift_event *event)
{
	return starts_with(event->name, wanted) && strchr(":/", event->name[strlen(wanted)]);
}

bool filter_passes_event(const struct filter *filter, const struct perfsift_event *event)
{
	FOR_EACH (wanted, &filter->events)
		if (names_event(*wanted, event))
			return true;
	return !filter->events.count;
}

bool filter_passes_frame(const struct filter *filter, const struct frame *frame)
{
	return passes_names(&filter->symbols, frame->label) &&
	       (passes_names(&filter->dsos, frame_binary_name(frame)) ||
		(frame->binary && passes_names(&filter->dsos, frame->binary->path)));
}

static struct error *check_event(const char *wanted, const struct recording *recording)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct perfsift_event *event = &recording->events.list[i]->info;
		if (names_event(wanted, event))
			return NULL;
		put_format(&names, "%s%s", i ? ", " : "", event->name);
	}
	return error_usage("%s has no event '%s'; it has %s", recording->name, wanted, buffer_string(&names));
}

static u64 time_at_share(const struct perfsift_metadata *metadata, u64 share)
{
	unsigned __int128 duration = metadata->last_sample_time - metadata->first_sample_time;
	return metadata->first_sample_time + (u64)((duration * share + 500000) / 1000000);
}

static int compare_intervals(const void *left, const void *right)
{
	return COMPARE(((const struct interval *)left)->first, ((const struct interval *)right)->first);
}

static void join_overlaps(interval_vector *times)
{
	vector_sort(times, compare_intervals);
	size_t count = 0;
	FOR_EACH (time, times) {
		if (count && time->first <= times->items[count - 1].last)
			times->items[count - 1].last = MAX(times->items[count - 1].last, time->last);
		else
			times->items[count++] = *time;
	}
	times->count = count;
}

struct error *filter_prepare(struct filter *filter, const struct recording *recording)
{
	FOR_EACH (wanted, &filter->events)
		TRY(check_event(*wanted, recording));
	u64 sample_type = events_sample_type(&recording->events);
	if (filter->cpus.count && !(sample_type & PERF_SAMPLE_CPU))
		return error_new("%s: --cpu cannot be used, since the samples have no CPU; record with --sample-cpu",
				 recording->name);
	if ((filter->times.count || filter->shares.count) && !(sample_type & PERF_SAMPLE_TIME) &&
	    !recording->pt.is_timed)
		return error_new("%s: --time cannot be used, since the samples have no time; record with -T",
				 recording->name);
	const struct perfsift_metadata *metadata = &recording->metadata;
	if (filter->shares.count && !metadata->last_sample_time)
		return error_new("%s: --time cannot take percentages, since the recording does not say how long it is; "
				 "give seconds",
				 recording->name);
	FOR_EACH (share, &filter->shares) {
		u64 last = time_at_share(metadata, share->last);
		/* So that slices which meet do not both have the same sample. */
		vector_push(&filter->times, (struct interval){ time_at_share(metadata, share->first),
							       last - (last != metadata->last_sample_time) });
	}
	join_overlaps(&filter->times);
	return NULL;
}
