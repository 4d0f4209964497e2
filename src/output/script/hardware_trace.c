/* What only the samples of a hardware trace have: their flags, the content of power events, and errors. */
#include "output/escape.h"
#include "output/script/printer.h"

static const char *name_of_flags(unsigned flags)
{
	switch (flags ^ PERFSIFT_BRANCH) {
	case 0:
		return "jmp";
	case PERFSIFT_CONDITIONAL:
		return "jcc";
	case PERFSIFT_CALL:
		return "call";
	case PERFSIFT_RETURN:
		return "return";
	case PERFSIFT_CALL | PERFSIFT_INTERRUPT:
		return "int";
	case PERFSIFT_RETURN | PERFSIFT_INTERRUPT:
		return "iret";
	case PERFSIFT_CALL | PERFSIFT_SYSCALL:
		return "syscall";
	case PERFSIFT_RETURN | PERFSIFT_SYSCALL:
		return "sysret";
	case PERFSIFT_ASYNC:
		return "async";
	case PERFSIFT_CALL | PERFSIFT_ASYNC | PERFSIFT_INTERRUPT:
		return "hw int";
	case PERFSIFT_TX_ABORT:
		return "tx abrt";
	case PERFSIFT_TRACE_BEGIN:
		return "tr strt";
	case PERFSIFT_TRACE_END:
		return "tr end";
	case PERFSIFT_CALL | PERFSIFT_VM_ENTRY:
		return "vmentry";
	case PERFSIFT_CALL | PERFSIFT_VM_EXIT:
		return "vmexit";
	default:
		return NULL;
	}
}

void put_branch_flags(struct buffer *out, unsigned flags)
{
	static const char letters[] = "bcrosyiABExgh";
	unsigned kind = flags & ~PERFSIFT_IN_TX,
		 edge = kind & PERFSIFT_TRACE_BEGIN ? PERFSIFT_TRACE_BEGIN : PERFSIFT_TRACE_END;
	const char *name = name_of_flags(kind), *cause = name ? NULL : name_of_flags(kind & ~edge);
	put_string(out, "  ");
	size_t start = out->size;
	if (cause)
		put_string(out, edge == PERFSIFT_TRACE_BEGIN ? "tr strt " : "tr end  ");
	if (name || cause) {
		put_string(out, name ? name : cause);
		pad_right(out, start, 18);
		put_string(out, flags & PERFSIFT_IN_TX ? "(x)" : "");
	}
	for (size_t bit = 0; !name && !cause && letters[bit]; bit++)
		put_repeated(out, letters[bit], flags >> bit & 1);
	pad_right(out, start, 21);
	put_char(out, ' ');
}

static void put_written(struct buffer *out, u64 value, bool is_placed)
{
	char text[sizeof(value) + 1] = { 0 };
	for (size_t i = 0; i < sizeof(value) && value >> 8 * i; i++) {
		text[i] = (char)(value >> 8 * i);
		if (text[i] < ' ' || text[i] > '~') {
			text[0] = '\0';
			break;
		}
	}
	put_format(out, " IP: %u payload: %#" PRIx64 " %s ", is_placed, value, text);
}

static void put_ratio(struct buffer *out, const struct pt_settings *settings, unsigned ratio)
{
	put_format(out, " cbr: %2u freq: %4" PRIu64 " MHz ", ratio, megahertz_at(settings, ratio));
	if (settings->base_ratio)
		put_format(out, "(%3u%%) ", (5 + 1000 * ratio / settings->base_ratio) / 10);
}

void put_synthetic(struct printer *printer)
{
	const struct perfsift_record *record = printer->worker->record;
	struct buffer *out = &printer->out;
	size_t start = out->size;
	if (record->sample.raw.count != sizeof(u64))
		return;
	u64 value = load_u64(record->sample.raw.items, false);
	unsigned low = value;
	switch (kind_of_synthetic(record->event->attr.config)) {
	case PT_WRITE:
		put_written(out, value, record->sample.weight);
		break;
	case PT_RATIO:
		put_ratio(out, &printer->worker->session->recording->pt, (u8)value);
		break;
	case PT_PSB:
		put_format(out, " psb offs: %#" PRIx64, value);
		break;
	case PT_MWAIT:
		put_format(out, " hints: %#x extensions: %#x ", low & 0xff, (unsigned)bit_field(value, 32, 2));
		break;
	case PT_POWER_ENTRY:
		put_format(out, " hw: %u cstate: %u sub-cstate: %u ", low >> 7 & 1, low >> 12 & 15, low >> 8 & 15);
		break;
	case PT_EXSTOP:
		put_format(out, " IP: %" PRIu64 " ", record->sample.weight);
		break;
	case PT_POWER_EXIT:
		put_format(out, " deepest cstate: %u last cstate: %u wake reason: %#x ", low & 15, low >> 4 & 15,
			   low >> 8 & 15);
		break;
	default:
		break;
	}
	pad_right(out, start, 34);
}

void put_trace_error(struct buffer *out, const struct perfsift_auxtrace_error *error)
{
	put_format(out, " %s error type %u time ", error->type == 1 ? "instruction trace" : "unknown AUX", error->type);
	if (error->time)
		put_seconds(out, error->time, 0, true);
	else
		put_char(out, '0');
	put_format(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ", error->cpu, error->pid, error->tid,
		   error->ip, error->code);
	put_printable(out, error->message);
	put_char(out, '\n');
}
