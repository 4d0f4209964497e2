#include "output/script/stat_table.h"

#include "output/escape.h"

static void put_count(struct buffer *out, const struct stat_table *table, const struct events *events,
		      struct perfsift_stat count, u64 time)
{
	const struct event *event = events_find(events, count.id);
	perfsift_ints cpus = event && event->info.cpus.count ? event->info.cpus :
							       (perfsift_ints){ table->cpus.items, table->cpus.count };
	put_format(out, "%3d %8" PRId64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " ",
		   count.cpu_index < cpus.count ? cpus.items[count.cpu_index] : -1,
		   count.thread_index < table->threads.count ? table->threads.items[count.thread_index] : -1,
		   count.value, count.time_enabled, count.time_running, time);
	put_printable(out, event ? event->info.name : "[unknown]");
	put_char(out, '\n');
}

/* The records hold running totals, in the same order each time. */
static struct perfsift_stat growth_of(const struct stat_table *table, size_t index)
{
	struct perfsift_stat count = table->counts.items[index];
	if (index < table->previous.count && table->previous.items[index].id == count.id) {
		count.value -= table->previous.items[index].value;
		count.time_enabled -= table->previous.items[index].time_enabled;
		count.time_running -= table->previous.items[index].time_running;
	}
	return count;
}

void put_stat_lines(struct buffer *out, struct stat_table *table, const struct events *events,
		    const struct perfsift_record *record)
{
	if (record->type == PERFSIFT_CPU_MAP) {
		table->cpus.count = 0;
		FOR_EACH (cpu, &record->cpu_map)
			vector_push(&table->cpus, *cpu);
	} else if (record->type == PERFSIFT_THREAD_MAP) {
		table->threads.count = 0;
		FOR_EACH (thread, &record->thread_map)
			vector_push(&table->threads, thread->tid);
	} else if (record->type == PERFSIFT_STAT) {
		vector_push(&table->counts, record->stat);
	} else if (record->type == PERFSIFT_STAT_ROUND && table->counts.count) {
		if (!table->has_heading)
			put_format(out, "CPU %8s %15s %15s %15s %15s EVENT\n", "THREAD", "VAL", "ENA", "RUN", "TIME");
		table->has_heading = true;
		for (size_t i = 0; i < table->counts.count; i++)
			put_count(out, table, events, growth_of(table, i), record->stat_round.time);
		SWAP(table->counts, table->previous);
		table->counts.count = 0;
	}
}

void stat_table_free(struct stat_table *table)
{
	vector_free(&table->cpus);
	vector_free(&table->threads);
	vector_free(&table->counts);
	vector_free(&table->previous);
}
