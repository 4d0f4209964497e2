#include "output/script/trace_guard.h"

#include "base/text.h"

enum { LONGEST_LENGTH_FIELD = 4096, LONGEST_RUN = 1 << 16 };
#define UNBOUNDED UINT32_MAX

struct checker {
	const struct tep_event *event;
	struct trace_guard *guard;
	int depth;
};

static struct tep_format_field *field_named(const struct checker *checker, const char *name)
{
	struct tep_format_field *field = name ? tep_find_any_field((struct tep_event *)checker->event, name) : NULL;
	checker->guard->uses_common_fields |= field && starts_with(field->name, "common_");
	return field;
}

/* The most that `arg` can be, given that guard_sample() keeps the fields in it small. */
static u64 upper_bound(struct checker *checker, const struct tep_print_arg *arg)
{
	if (arg->type == TEP_PRINT_ATOM)
		return MIN(strtoull(arg->atom.atom, NULL, 0), UNBOUNDED);
	if (arg->type == TEP_PRINT_TYPE)
		return upper_bound(checker, arg->typecast.item);
	if (arg->type == TEP_PRINT_FIELD && field_named(checker, arg->field.name)) {
		vector_push(&checker->guard->lengths, field_named(checker, arg->field.name));
		return LONGEST_LENGTH_FIELD;
	}
	if (arg->type == TEP_PRINT_DYNAMIC_ARRAY_LEN)
		return UINT16_MAX;
	if (arg->type != TEP_PRINT_OP)
		return arg->type == TEP_PRINT_NULL ? 0 : UNBOUNDED;
	const char *op = arg->op.op;
	if (equal(op, "?"))
		return upper_bound(checker, arg->op.right);
	if (equal(op, "/") || equal(op, "%") || equal(op, ">>"))
		return upper_bound(checker, arg->op.left);
	if (equal(op, "&") && arg->op.right->type == TEP_PRINT_ATOM)
		return upper_bound(checker, arg->op.right);
	u64 left = upper_bound(checker, arg->op.left), right = upper_bound(checker, arg->op.right);
	u64 bound = equal(op, "*") ? left * right :
		    equal(op, "+") ? left + right :
		    equal(op, ":") ? MAX(left, right) :
				     UNBOUNDED;
	return MIN(bound, UNBOUNDED);
}

/* 0 unless it is a plain constant. */
static u64 constant_value(const struct tep_print_arg *arg)
{
	if (arg->type == TEP_PRINT_ATOM)
		return strtoull(arg->atom.atom, NULL, 0);
	if (arg->type == TEP_PRINT_TYPE)
		return strstr(arg->typecast.type, "long") || strstr(arg->typecast.type, "64") ?
			       constant_value(arg->typecast.item) :
			       0;
	if (arg->type != TEP_PRINT_OP)
		return 0;
	u64 left = constant_value(arg->op.left), right = left ? constant_value(arg->op.right) : 0;
	return equal(arg->op.op, "*")			      ? left * right :
	       equal(arg->op.op, "<<") && right && right < 64 ? left << right :
								0;
}

static bool is_safe(struct checker *checker, const struct tep_print_arg *arg);

static bool is_safe_length(struct checker *checker, const struct tep_print_arg *arg)
{
	return is_safe(checker, arg) && upper_bound(checker, arg) <= LONGEST_RUN;
}

static bool is_safe_operation(struct checker *checker, const struct tep_print_arg_op *op)
{
	if (!op->op || !is_safe(checker, op->left) || !is_safe(checker, op->right))
		return false;
	if (op->op[0] == '/' || op->op[0] == '%')
		return constant_value(op->right);
	if (op->op[0] == '?')
		return op->right->type == TEP_PRINT_OP;
	return op->op[0] != '[' || upper_bound(checker, op->right) <= LONGEST_RUN;
}

static bool is_array(const struct tep_print_arg *arg)
{
	return arg->type == TEP_PRINT_FIELD || arg->type == TEP_PRINT_DYNAMIC_ARRAY;
}

static bool is_safe_kind(struct checker *checker, const struct tep_print_arg *arg)
{
	switch (arg->type) {
	case TEP_PRINT_NULL:
		return true;
	case TEP_PRINT_ATOM:
		return arg->atom.atom;
	case TEP_PRINT_FIELD:
		return field_named(checker, arg->field.name);
	case TEP_PRINT_STRING:
		return field_named(checker, arg->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return field_named(checker, arg->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return arg->dynarray.field;
	case TEP_PRINT_FLAGS:
		return is_safe(checker, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_safe(checker, arg->symbol.field);
	case TEP_PRINT_TYPE:
		return arg->typecast.type && is_safe(checker, arg->typecast.item);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_safe(checker, arg->hex.field) && is_array(arg->hex.field) &&
		       is_safe_length(checker, arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_safe(checker, arg->int_array.field) && is_array(arg->int_array.field) &&
		       is_safe_length(checker, arg->int_array.count) && is_safe(checker, arg->int_array.el_size) &&
		       upper_bound(checker, arg->int_array.el_size) <= sizeof(u64);
	case TEP_PRINT_OP:
		return is_safe_operation(checker, &arg->op);
	default:
		return false;
	}
}

static bool is_safe(struct checker *checker, const struct tep_print_arg *arg)
{
	bool result = ++checker->depth <= DEEPEST_EXPRESSION && arg && is_safe_kind(checker, arg);
	checker->depth--;
	return result;
}

/* A width of * takes an argument of its own. */
static bool has_safe_widths(struct checker *checker, const char *format, const struct tep_print_arg *arg)
{
	while ((format = strchr(format, '%'))) {
		size_t size = strspn(++format, "-+ #0123456789.*");
		if (*format == '%') {
			format++;
			continue;
		}
		for (const char *c = format; c < format + size; c++) {
			if (strspn(c, "0123456789") > 3 ||
			    (*c == '*' && (!arg || upper_bound(checker, arg) > LONGEST_RUN)))
				return false;
			arg = *c == '*' ? arg->next : arg;
		}
		arg = arg ? arg->next : NULL;
	}
	return true;
}

static bool are_within_a_record(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if ((unsigned)field->offset > UINT16_MAX || (unsigned)field->size > UINT16_MAX ||
		    (field->flags & TEP_FIELD_IS_DYNAMIC && field->size != sizeof(u32)))
			return false;
	return true;
}

bool guard_format(const struct tep_event *event, struct trace_guard *guard)
{
	struct checker checker = { event, guard };
	if (event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT) || !event->print_fmt.format ||
	    !are_within_a_record(event->format.common_fields) || !are_within_a_record(event->format.fields))
		return false;
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		if (!is_safe(&checker, arg))
			return false;
	return has_safe_widths(&checker, event->print_fmt.format, event->print_fmt.args);
}

bool guard_sample(const struct trace_guard *guard, const void *padded)
{
	FOR_EACH (field, &guard->lengths) {
		unsigned long long length;
		if (tep_read_number_field(*field, padded, &length) != 0 || length > LONGEST_LENGTH_FIELD)
			return false;
	}
	return true;
}
