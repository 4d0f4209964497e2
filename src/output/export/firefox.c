/* The Firefox Profiler's processed format, version 48, which later versions upgrade. Each thread has tables of its own.
 */
#include "analysis/stack_table.h"
#include "output/escape.h"
#include "output/export/formats.h"

struct timed {
	u64 time, period;
	u32 stack; /* the sequence's */
};

struct thread {
	const struct context *context; /* its last */
	VECTOR(struct timed) samples;
};

struct writer {
	const struct export *export;

	struct buffer *out;
	u64 start;
	VECTOR(struct thread) threads;
	u32_vector nodes_of_stacks; /* plus 1. A stack belongs to one thread */
	/* Of the current thread. A frame is a function, and its number is also that of its name. */
	struct stack_table table;
	struct interner binaries;
	u32_vector column;
};

static void sort_into_threads(struct writer *writer)
{
	const struct sequence *sequence = writer->export->sequence;
	AUTO(interner_free) struct interner keys = { 0 };
	AUTO_FREE u32 *numbers = NEW_ARRAY(u32, sequence->profile->contexts.entries.count);
	AUTO(replay_free) struct replay replay = { sequence };
	while (replay_next(&replay)) {
		FOR_EACH (sample, &replay.samples) {
			u32 stack = sample->stack;
			const struct context *context = context_of(sequence->profile, &sequence->stacks.items[stack]);
			if (context->event != writer->export->event->index)
				continue;
			u32 *number = &numbers[sequence->stacks.items[stack].context];
			if (!*number) {
				u64 key[] = { context->pid, context->tid, (uintptr_t)context->labels };
				vector_extend_to(&writer->threads, *number = intern(&keys, key, sizeof(key)) + 1);
			}
			struct thread *thread = &writer->threads.items[*number - 1];
			thread->context = context;
			vector_push(&thread->samples, (struct timed){ sample->time, sample->period, stack });
			writer->start = MIN(writer->start, sample->time);
		}
	}
}

static u32 node_of(struct writer *writer, u32 stack)
{
	u32 *known = &writer->nodes_of_stacks.items[stack];
	if (!*known)
		*known = node_of_stack(&writer->table, &writer->table.sequence->stacks.items[stack]) + 1;
	return *known - 1;
}

static void put_column(struct writer *writer, const char *name, const u32_vector *values)
{
	put_format(writer->out, ",\"%s\":[", name);
	for (size_t i = 0; i < values->count; i++) {
		if (i)
			put_char(writer->out, ',');
		values->items[i] == NO_NODE ? put_string(writer->out, "null") :
					      put_decimal(writer->out, values->items[i]);
	}
	put_char(writer->out, ']');
	compressor_flush(writer->export->compressor);
}

/* Writes the values that were pushed to `column`. */
static void put_pushed(struct writer *writer, const char *name)
{
	put_column(writer, name, &writer->column);
	writer->column.count = 0;
}

static void put_counting(struct writer *writer, const char *name, size_t first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&writer->column, first + i);
	put_pushed(writer, name);
}

/* `names` has several, with spaces between. */
static void put_constant(struct writer *writer, const char *names, const char *value, size_t count)
{
	for (size_t size; (size = strcspn(names, " ")); names += size + (names[size] == ' ')) {
		put_format(writer->out, ",\"%.*s\":[", (int)size, names);
		for (size_t i = 0, length = strlen(value); i < count; i++) {
			put_bytes(writer->out, ",", i != 0);
			put_bytes(writer->out, value, length);
		}
		put_char(writer->out, ']');
	}
}

static void begin_table(struct writer *writer, const char *name, size_t length)
{
	put_format(writer->out, "},\"%s\":{\"length\":%zu", name, length);
}

static void put_exact_milliseconds(struct buffer *out, u64 nanoseconds)
{
	put_fixed_point(out, nanoseconds, 1000000, 6, 0);
}

static void put_weights(struct writer *writer, const struct thread *thread)
{
	if (!writer->export->sequence->profile->has_durations) {
		put_string(writer->out, ",\"weight\":null,\"weightType\":\"samples\"");
		return;
	}
	put_string(writer->out, ",\"weightType\":\"tracing-ms\",\"weight\":[");
	FOR_EACH (sample, &thread->samples) {
		put_bytes(writer->out, ",", sample != thread->samples.items);
		put_exact_milliseconds(writer->out, sample->period);
	}
	put_char(writer->out, ']');
}

static void put_samples(struct writer *writer, const struct thread *thread)
{
	begin_table(writer, "samples", thread->samples.count);
	FOR_EACH (sample, &thread->samples)
		vector_push(&writer->column, node_of(writer, sample->stack));
	put_pushed(writer, "stack");
	put_weights(writer, thread);
	put_string(writer->out, ",\"time\":[");
	FOR_EACH (sample, &thread->samples) {
		put_bytes(writer->out, ",", sample != thread->samples.items);
		put_exact_milliseconds(writer->out, sample->time - writer->start);
	}
	put_char(writer->out, ']');
}

/* Its place in the list that put_meta() writes. */
static u32 category_of(const struct writer *writer, u32 function)
{
	u64 kind = function_in(&writer->table, function)->kind;
	return kind == CODE_INLINED ? CODE_USER : MIN(kind, CODE_JIT + 1);
}

static void put_stacks(struct writer *writer)
{
	begin_table(writer, "stackTable", writer->table.parents.count);
	put_column(writer, "prefix", &writer->table.parents);
	put_column(writer, "frame", &writer->table.node_functions);
	FOR_EACH (function, &writer->table.node_functions)
		vector_push(&writer->column, category_of(writer, *function));
	put_pushed(writer, "category");
	put_constant(writer, "subcategory", "0", writer->table.parents.count);
}

static void put_functions(struct writer *writer)
{
	size_t count = writer->table.functions.ids.count;
	begin_table(writer, "frameTable", count);
	put_counting(writer, "func", 0, count);
	for (u32 i = 0; i < count; i++)
		vector_push(&writer->column, category_of(writer, i));
	put_pushed(writer, "category");
	put_constant(writer, "address", "-1", count);
	put_constant(writer, "inlineDepth subcategory innerWindowID", "0", count);
	put_constant(writer, "nativeSymbol implementation line column", "null", count);
	begin_table(writer, "funcTable", count);
	put_counting(writer, "name", 0, count);
	for (u32 i = 0; i < count; i++) {
		const char *name = function_in(&writer->table, i)->binary;
		vector_push(&writer->column, intern(&writer->binaries, name, strlen(name)));
	}
	put_pushed(writer, "resource");
	put_constant(writer, "isJS relevantForJS", "false", count);
	put_constant(writer, "fileName lineNumber columnNumber", "null", count);
}

/* The names of the functions, and then those of the binaries. */
static void put_names(struct writer *writer)
{
	size_t count = writer->binaries.entries.count;
	begin_table(writer, "resourceTable", count);
	put_counting(writer, "name", writer->table.functions.ids.count, count);
	put_constant(writer, "lib host", "null", count);
	put_constant(writer, "type", "0", count);
	put_string(writer->out, "},\"stringArray\":[");
	FOR_EACH (id, &writer->table.functions.ids) {
		put_json_string(writer->out, function_numbered(writer->export->sequence, *id)->name);
		put_char(writer->out, ',');
	}
	for (size_t i = 0; i < count; i++) {
		put_json_string(writer->out, interned_bytes(&writer->binaries, i));
		put_char(writer->out, i + 1 < count ? ',' : ']');
	}
}

static void put_thread(struct writer *writer, const struct thread *thread)
{
	const struct context *context = thread->context;
	const char **process_name = map_find(&writer->export->sequence->profile->thread_names, (u32)context->pid);
	put_string(writer->out, "{\"name\":");
	put_json_string(writer->out, context->comm);
	put_string(writer->out, ",\"processName\":");
	put_json_string(writer->out, process_name && *process_name ? *process_name : context->comm);
	put_format(
		writer->out,
		",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
		"\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
		"\"markers\":{\"length\":0",
		context->pid, context->tid, context->pid == context->tid ? "true" : "false");
	put_constant(writer, "category data name phase startTime endTime", "", 0);
	begin_table(writer, "nativeSymbols", 0);
	put_constant(writer, "address functionSize libIndex name", "", 0);
	put_samples(writer, thread);
	put_stacks(writer);
	put_functions(writer);
	put_names(writer);
	put_char(writer->out, '}');
	stack_table_clear(&writer->table);
	interner_free(&writer->binaries);
	writer->binaries = (struct interner){ 0 };
}

static void put_meta(struct writer *writer)
{
	const struct perfsift_event *event = writer->export->event;
	struct weight total = writer->export->sequence->profile->events.items[event->index].kept;
	put_string(writer->out,
		   "{\"meta\":{\"version\":24,\"preprocessedProfileVersion\":48,\"startTime\":0,\"processType\":0,"
		   "\"symbolicated\":true,\"markerSchema\":[],\"categories\":["
		   "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
		   "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
		   "{\"name\":\"JIT\",\"color\":\"green\",\"subcategories\":[\"Other\"]},"
		   "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}],\"product\":");
	put_json_string(writer->out, event->name);
	put_string(writer->out, ",\"interval\":");
	put_exact_milliseconds(writer->out, is_clock(event) && total.samples && total.period >= total.samples ?
						    total.period / total.samples :
						    1000000);
	put_string(writer->out, "},\"libs\":[],\"threads\":[");
}

void write_firefox(const struct export *export)
{
	struct writer writer = { export, &export->compressor->block, UINT64_MAX, .table = { export->sequence } };
	vector_extend_to(&writer.nodes_of_stacks, export->sequence->stacks.count);
	sort_into_threads(&writer);
	put_meta(&writer);
	FOR_EACH (thread, &writer.threads) {
		put_bytes(writer.out, ",", thread != writer.threads.items);
		put_thread(&writer, thread);
		vector_free(&thread->samples);
	}
	put_string(writer.out, "]}\n");
	vector_free(&writer.threads);
	vector_free(&writer.nodes_of_stacks);
	stack_table_free(&writer.table);
	vector_free(&writer.column);
}
