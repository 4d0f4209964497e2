#include "analysis/prologues.h"
#include "binary/prologue.h"

struct function_share {
	const struct frame *frame;
	struct prologue prologue;
	struct weight all, inside;
};

typedef VECTOR(struct function_share) share_vector;

static void add_up_functions(const struct profile *profile, const place_map *places, share_vector *shares)
{
	AUTO(disassembler_free) struct disassembler disassembler = { 0 };
	AUTO_FREE u32 *numbers = NEW_ARRAY(u32, profile->frames->count);
	FOR_EACH_SLOT (slot, places) {
		const struct frame *frame = frame_at(profile->frames, slot->key >> 32);
		u32 *number = &numbers[slot->key >> 32];
		if (!*number) {
			vector_push(shares,
				    (struct function_share){ frame, prologue_of((struct binary *)frame->binary,
										frame->symbol, &disassembler) });
			*number = shares->count;
		}
		struct function_share *share = &shares->items[*number - 1];
		weight_add(&share->all, slot->value);
		if ((u32)slot->key < share->prologue.size)
			weight_add(&share->inside, slot->value);
	}
}

static int compare_shares(const void *left, const void *right)
{
	const struct function_share *a = left, *b = right;
	int order = a->inside.period != b->inside.period ? COMPARE(b->inside.period, a->inside.period) :
							   COMPARE(b->all.period, a->all.period);
	order = order ? order : strcmp(a->frame->label, b->frame->label);
	order = order ? order : strcmp(frame_binary_name(a->frame), frame_binary_name(b->frame));
	return order ? order : COMPARE(a->prologue.size, b->prologue.size);
}

static void tabulate_event(const struct event_total *total, const share_vector *shares, double least_percent,
			   struct sheet *sheet)
{
	u64 inside = 0, unknown = 0, all = total->kept.period;
	add_columns(sheet, { "event" }, { "percent", "Overhead", COLUMN_PERCENT },
		    { "prologue_samples", "In prologue", COLUMN_NUMBER }, { "samples", "Samples", COLUMN_NUMBER },
		    { "percent_of_function", "Of function", COLUMN_PERCENT },
		    { "prologue_bytes", "Bytes", COLUMN_NUMBER }, { "found_by", "Found by" },
		    { "dso", "Shared Object" }, { "symbol", "Symbol" });
	FOR_EACH (share, shares) {
		bool is_known = share->prologue.source;
		struct cell percent = percent_cell(share->inside.period, is_known ? all : 0);
		inside += share->inside.period;
		unknown += is_known ? 0 : share->all.period;
		if (percent.real >= least_percent)
			add_cells(sheet, text_cell(total->event->name), percent,
				  number_cell_if(is_known, share->inside.samples), number_cell(share->all.samples),
				  percent_cell(share->inside.period, is_known ? share->all.period : 0),
				  number_cell_if(is_known, share->prologue.size),
				  text_cell(!is_known				      ? NULL :
					    share->prologue.source == PROLOGUE_MARKED ? "DWARF" :
											"code"),
				  text_cell(frame_binary_name(share->frame)), text_cell(share->frame->label));
	}
	sheet->title =
		arena_format(&sheet->arena,
			     "%.2f%% of event '%s' is in prologues; %.2f%% is in functions whose prologue is not known",
			     percent_cell(inside, all).real, total->event->name, percent_cell(unknown, all).real);
}

void tabulate_prologues(const struct profile *profile, double least_percent, sheet_vector *sheets)
{
	FOR_EACH (total, &profile->events) {
		AUTO_FREE share_vector shares = { 0 };
		add_up_functions(profile, &total->places, &shares);
		vector_sort(&shares, compare_shares);
		if (shares.count)
			tabulate_event(total, &shares, least_percent, add_sheet(sheets));
	}
}
