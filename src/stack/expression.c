#include "stack/expression.h"

#include <dwarf.h>

enum { MOST_OPERANDS = 16 };

struct evaluator {
	const struct registers *registers;
	struct stack_copy *stack;
	u64 frame_address;
	u64 operands[MOST_OPERANDS];
	size_t count;
};

/* Sets `value` if the operation is one that takes no operands. */
static bool produce(const struct evaluator *evaluator, const Dwarf_Op *operation, u64 *value)
{
	unsigned atom = operation->atom;
	u64 addend = 0;
	bool is_known = true;
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		*value = atom - DW_OP_lit0;
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		*value = operation->number;
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		is_known = read_register(evaluator->registers, atom - DW_OP_breg0, value);
		addend = operation->number;
	} else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
		is_known = read_register(evaluator->registers, operation->number, value);
		addend = atom == DW_OP_bregx ? operation->number2 : 0;
	} else {
		is_known = atom == DW_OP_call_frame_cfa;
		*value = evaluator->frame_address;
	}
	*value += addend;
	return is_known;
}

static bool combine(unsigned atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (i64)*left >= (i64)right;
		return true;
	case DW_OP_drop:
		return true;
	default:
		return false;
	}
}

static bool operate(struct evaluator *evaluator, const Dwarf_Op *operation)
{
	if (evaluator->count == MOST_OPERANDS)
		return false;
	if (produce(evaluator, operation, &evaluator->operands[evaluator->count])) {
		evaluator->count++;
		return true;
	}
	if (!evaluator->count)
		return false;
	u64 *top = &evaluator->operands[evaluator->count - 1];
	if (operation->atom == DW_OP_deref)
		return read_stack(evaluator->stack, *top, top);
	if (operation->atom == DW_OP_plus_uconst)
		return combine(DW_OP_plus, top, operation->number);
	return operation->atom == DW_OP_stack_value || (--evaluator->count && combine(operation->atom, top - 1, *top));
}

bool evaluate(struct expression expression, const struct registers *registers, struct stack_copy *stack,
	      u64 frame_address, u64 *result)
{
	struct evaluator evaluator = { registers, stack, frame_address };
	for (size_t i = 0; i < expression.count; i++)
		if (!operate(&evaluator, &expression.operations[i]))
			return false;
	*result = evaluator.count ? evaluator.operands[evaluator.count - 1] : 0;
	return evaluator.count;
}

bool gives_value(struct expression expression)
{
	unsigned last = expression.operations[expression.count - 1].atom;
	return last == DW_OP_stack_value || last == DW_OP_regx;
}
