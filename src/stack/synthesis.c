#include "stack/synthesis.h"

#include "base/file.h"

#include <errno.h>

enum { BATCH_EVENTS = 2048, BATCH_WORDS = 1 << 16, ERROR_OF_ITRACE = 1 };

void synthesizer_note(struct synthesizer *synthesizer, const struct expanded *stored,
		      const struct perfsift_record *record)
{
	trace_note(&synthesizer->trace, record, &stored->stored);
	if (record->type >= FIRST_TOOL_RECORD)
		return;
	spool_add(&synthesizer->records, stored, sizeof(*stored));
	spool_add(&synthesizer->records, stored->stored.bytes, stored->stored.size);
	spool_add(&synthesizer->records, stored->callchain.items, stored->callchain.count * sizeof(u64));
}

static bool read_again(struct synthesizer *synthesizer, void *bytes, size_t size)
{
	u64 offset = synthesizer->records_read;
	synthesizer->records_read += size;
	return synthesizer->records_read <= spool_size(&synthesizer->records) &&
	       spool_read(&synthesizer->records, offset, bytes, size);
}

static void peek_record(struct synthesizer *synthesizer)
{
	if (!read_again(synthesizer, &synthesizer->next_record, sizeof(synthesizer->next_record)))
		synthesizer->next_record.stored.size = 0;
}

struct error *synthesizer_start(struct synthesizer *synthesizer, unsigned threads)
{
	struct trace *trace = &synthesizer->trace;
	if ((errno = trace->spool.failure) || (errno = synthesizer->records.failure))
		return error_new("%s: cannot make a temporary copy: %m", trace->machine->catalog->recording->name);
	trace_finish(trace);
	vector_extend_to(&synthesizer->histories, trace->threads.count);
	struct pt_wants wants = wants_of(&synthesizer->itrace, trace->settings);
	merge_start(&synthesizer->merge, trace, &wants, threads);
	peek_record(synthesizer);
	return NULL;
}

static void add_record(struct synthesizer *synthesizer, struct synthesis *out, struct expansion *records)
{
	struct expanded record = synthesizer->next_record;
	u8 *bytes = arena_allocate(&records->arena, record.stored.size);
	u64 *chain = ARENA_ARRAY(&records->arena, u64, record.callchain.count);
	read_again(synthesizer, bytes, record.stored.size);
	read_again(synthesizer, chain, record.callchain.count * sizeof(u64));
	record.stored.bytes = bytes;
	record.callchain.items = chain;
	vector_push(&out->all, (struct made){ { .value = records->records.count, .kind = MADE_RECORD } });
	vector_push(&records->records, record);
	peek_record(synthesizer);
}

static bool is_shown(struct synthesizer *synthesizer, const struct pt_event *event)
{
	struct itrace *itrace = &synthesizer->itrace;
	if (event->kind == PT_ERROR)
		return !(itrace->hidden_errors >> event->value & 1);
	return synthesizer->events[event->kind] && (event->kind != PT_BRANCH || event->flags & itrace->branch_flags) &&
	       ++synthesizer->sample_count > itrace->skipped;
}

static void add_event(struct synthesizer *synthesizer, const struct pt_event *event, i32 cpu, struct synthesis *out)
{
	const struct itrace *itrace = &synthesizer->itrace;
	struct branch_history *history = &synthesizer->histories.items[event->thread];
	if (is_shown(synthesizer, event)) {
		vector_push(&out->all, (struct made){ *event, cpu, out->words.count });
		if (itrace->most_callers && event->kind != PT_BRANCH)
			history_put_callchain(history, &synthesizer->trace, event->from, itrace->most_callers,
					      &out->words);
		if (itrace->most_branches && event->kind != PT_BRANCH)
			history_put_branches(history, &out->words);
	}
	if (event->kind == PT_BRANCH && itrace->most_callers)
		history_follow_calls(history, event);
	if (event->kind == PT_BRANCH && itrace->most_branches)
		history_add_branch(history, event, itrace->most_branches);
	if (event->kind == PT_BREAK)
		history_free(history);
}

static void add_run(struct synthesizer *synthesizer, struct pt_run run, struct synthesis *out)
{
	if (!synthesizer->itrace.raw) {
		FOR_EACH (event, &run)
			add_event(synthesizer, event, run.lane->cpu, out);
		return;
	}
	vector_reserve(&out->all, out->all.count + run.count);
	struct made *made = out->all.items + out->all.count;
	FOR_EACH (event, &run)
		*made++ = (struct made){ *event, run.lane->cpu };
	out->all.count += run.count;
	synthesizer->sample_count += run.count;
}

void synthesize_batch(struct synthesizer *synthesizer, struct synthesis *out, struct expansion *records)
{
	out->all.count = out->words.count = records->records.count = 0;
	arena_free(&records->arena);
	while (out->all.count < BATCH_EVENTS && out->words.count < BATCH_WORDS && records->arena.total < MIB(1)) {
		const struct stored *record = &synthesizer->next_record.stored;
		u64 until = !record->size ? UINT64_MAX : synthesizer->trace.settings->is_timed ? record->at.time : 0;
		struct pt_run run = merge_next(&synthesizer->merge, until, BATCH_EVENTS / 8);
		if (run.count)
			add_run(synthesizer, run, out);
		else if (record->size)
			add_record(synthesizer, out, records);
		else
			break;
	}
}

static void decode_history(const struct itrace *itrace, const u64 *words, struct perfsift_sample *sample)
{
	if (itrace->most_callers) {
		sample->callchain = (perfsift_words){ words + 1, words[0] };
		words += 1 + words[0];
	}
	if (itrace->most_branches) {
		sample->branches.items = (const struct perfsift_branch *)(words + 1);
		sample->branches.count = words[0];
	}
}

void decode_made(const struct synthesizer *synthesizer, const struct synthesis *batch, const struct made *made,
		 struct decoder *decoder)
{
	const struct pt_event *event = &made->event;
	const struct event *sampled = synthesizer->events[event->kind];
	struct perfsift_thread_id id = synthesizer->trace.threads.items[event->thread];
	struct perfsift_record *record = &decoder->record;
	if (!sampled || sampled != decoder->sampled) {
		decoder_reset(decoder, NULL);
		decoder_reset(decoder, sampled);
	}
	record->pid = id.pid;
	record->tid = id.tid;
	record->cpu = made->cpu;
	record->time = event->time;
	if (!sampled) {
		record->type = PERFSIFT_AUXTRACE_ERROR;
		record->auxtrace_error = (struct perfsift_auxtrace_error){
			ERROR_OF_ITRACE, event->value, made->cpu,   id.pid,
			id.tid,		 event->from,  event->time, pt_error_text(event->value)
		};
		return;
	}
	bool has_target = event->kind == PT_BRANCH || event->kind == PT_TRANSACTION;
	struct perfsift_sample *sample = &record->sample;
	record->misc = mode_of_event(&synthesizer->trace, event, event->from || !has_target ? event->from : event->to);
	sample->ip = event->from;
	sample->addr = has_target ? event->to : 0;
	sample->period = event->kind == PT_INSTRUCTION ? event->value : 1;
	sample->flags = event->flags & ~PT_OWN_FLAGS;
	if (sampled->info.attr.type == TYPE_SYNTHETIC) {
		sample->raw = (perfsift_bytes){ (const u8 *)&event->value, sizeof(event->value) };
		sample->weight = event->size;
	}
	if (event->kind != PT_BRANCH && batch->words.count)
		decode_history(&synthesizer->itrace, batch->words.items + made->words, sample);
}

void synthesis_free(struct synthesis *synthesis)
{
	vector_free(&synthesis->all);
	vector_free(&synthesis->words);
}

void synthesizer_free(struct synthesizer *synthesizer)
{
	if (!synthesizer)
		return;
	merge_stop(&synthesizer->merge);
	if (synthesizer->trace.is_bare)
		close_descriptor(&synthesizer->trace.fd);
	trace_free(&synthesizer->trace);
	spool_free(&synthesizer->records);
	FOR_EACH (history, &synthesizer->histories)
		history_free(history);
	vector_free(&synthesizer->histories);
	free(synthesizer);
}
