#include "api/handle.h"

static const struct view *current_view(struct perfsift_reader *reader)
{
	struct worker *worker = reader->worker;
	return worker->view = view_at(&worker->viewer, worker->record->pid, worker->record->tid, worker->at);
}

const char *perfsift_thread_name(struct perfsift_reader *reader)
{
	return current_view(reader)->comm;
}

static const struct perfsift_frame *resolve(struct perfsift_reader *reader, struct call call)
{
	struct resolver *resolver = &reader->worker->resolver;
	const struct window *window = window_of(resolver, current_view(reader), call);
	const struct frame *frame = frame_at(&reader->session->frames, frame_in(resolver, window, call));
	struct perfsift_frame *out = &reader->frame;
	reader->call = call;
	*out = (struct perfsift_frame){ .address = call.address,
					.is_kernel = frame->mode == PERF_RECORD_MISC_KERNEL,
					.label = frame->label };
	if (window) {
		const struct mapping *mapping = window->mapping;
		out->binary = frame->binary->long_name;
		out->binary_offset = call.address - mapping->bias;
		out->mapping_start = mapping->start;
		out->mapping_end = mapping->end;
		out->build_id = frame->binary->identity.build_id;
	}
	if (frame_has_name(frame)) {
		out->function = frame->label;
		out->function_offset = out->binary_offset - frame->symbol.start;
	} else {
		out->why_unknown =
			reader->session->follows_processes ? why_unknown(frame) : "the records are not in time order";
	}
	return out;
}

const struct perfsift_frame *perfsift_resolve(struct perfsift_reader *reader, uint64_t address)
{
	return resolve(reader, call_at_any(current_view(reader), cpu_mode_of(reader->worker->record->misc), address));
}

static bool is_on_sample(const struct perfsift_reader *reader)
{
	return reader->worker->record->type == PERFSIFT_SAMPLE && reader->worker->record->event;
}

const struct perfsift_frame *perfsift_sample_frame(struct perfsift_reader *reader)
{
	return is_on_sample(reader) ? resolve(reader, sampled_call(reader->worker->record)) : NULL;
}

size_t perfsift_stack_depth(struct perfsift_reader *reader)
{
	if (!is_on_sample(reader))
		return 0;
	if (!reader->stack) {
		current_view(reader);
		reader->stack = worker_stack(reader->worker);
	}
	return MAX(reader->stack->calls.count, 1);
}

const struct perfsift_frame *perfsift_stack_frame(struct perfsift_reader *reader, size_t index)
{
	if (index >= perfsift_stack_depth(reader))
		return NULL;
	return reader->stack->calls.count ? resolve(reader, reader->stack->calls.items[index]) :
					    perfsift_sample_frame(reader);
}

const struct perfsift_source *perfsift_frame_source(struct perfsift_reader *reader, size_t level)
{
	const struct frames *frames = &reader->session->frames;
	const struct frame *frame = frame_at(frames, detailed_frame_of(&reader->worker->sources, current_view(reader),
								       reader->call, WITH_LINES | WITH_INLINES));
	for (; level; level--) {
		if (!frame->caller)
			return NULL;
		frame = frame_at(frames, frame->caller);
	}
	reader->source = (struct perfsift_source){ frame->label, frame->caller != 0, frame->file, frame->line };
	return &reader->source;
}
