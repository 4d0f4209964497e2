#include "analysis/timeline/slices.h"

#include "base/sort.h"
#include "base/text.h"

static u32 traits_of(const char *name)
{
	if (ends_with(name, "@plt"))
		return 0;
	if (strstr(name, "setjmp") || strstr(name, "sigjmp_save") || equal(name, "getcontext"))
		return TRAIT_SETS_JUMP;
	if (strstr(name, "longjmp") || strstr(name, "_Unwind_") || strstr(name, "unw_") ||
	    starts_with(name, "caml_raise"))
		return TRAIT_UNWINDS;
	if (equal(name, "runtime.mcall") || equal(name, "runtime.morestack.abi0") || equal(name, "runtime.morestack"))
		return TRAIT_LEAVES_GOROUTINE;
	return equal(name, "gogo") ? TRAIT_ENTERS_GOROUTINE : 0;
}

u32 add_function(struct canvas *canvas, struct function function)
{
	function.name = intern_string(&canvas->strings, function.name);
	function.binary_name = intern_string(&canvas->strings, function.binary_name ? function.binary_name : "");
	function.file = function.file ? intern_string(&canvas->strings, function.file) : NULL;
	function.traits |= traits_of(function.name);
	vector_push(&canvas->functions, function);
	return canvas->functions.count - 1;
}

void canvas_init(struct canvas *canvas)
{
	static const char *const names[] = {
		[NO_FUNCTION] = "",	   [UNTRACED] = "[untraced]",		[IN_SYSCALL] = "[syscall]",
		[RETURNED] = "[returned]", [ABORTED] = "[aborted transaction]", [NOT_SAMPLED] = "[not sampled]"
	};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		add_function(canvas, (struct function){ names[i], .traits = TRAIT_IS_NO_CALL });
}

void canvas_free(struct canvas *canvas)
{
	vector_free(&canvas->functions);
	interner_free(&canvas->strings);
	vector_free(&canvas->slices);
}

void sort_outermost_first(struct slice *slices, size_t count)
{
	AUTO_FREE struct keyed *order = NEW_ARRAY(struct keyed, count);
	AUTO_FREE struct slice *copy = NEW_ARRAY(struct slice, count);
	for (size_t i = 0; i < count; i++) {
		copy[i] = slices[count - 1 - i];
		order[i] = (struct keyed){ ~copy[i].end, i };
	}
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = copy[order[i].value].start;
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		slices[i] = copy[order[i].value];
}
