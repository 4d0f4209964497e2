#include "binary/binary.h"

#include "binary/kernel.h"

void binary_load(struct binary *binary)
{
	if (!once_begin(&binary->loaded))
		return;
	if (binary->kind->load)
		binary->kind->load(binary);
	if (binary->tables && binary->problem) {
		free(MOVE(binary->explanation));
		binary->problem = PROBLEM_NONE;
	}
	once_end(&binary->loaded);
}

void binary_set_problem(struct binary *binary, enum problem problem, const char *format, ...)
{
	if (problem <= binary->problem && binary->explanation)
		return;
	free(binary->explanation);
	va_list arguments;
	va_start(arguments, format);
	binary->explanation = format_string_v(format, arguments);
	va_end(arguments);
	binary->problem = problem;
}

void binary_free(struct binary *binary)
{
	if (binary->tables && binary->kind->unload)
		binary->kind->unload(binary->tables);
	free(binary->explanation);
}

struct symbol binary_find(struct binary *binary, struct probe *probe)
{
	binary_load(binary);
	if (binary->kind->load && !binary->tables)
		return (struct symbol){ SYMBOL_NONE };
	return binary->kind->find(binary, probe);
}

struct image *binary_image_at(struct binary *binary, struct probe *probe)
{
	binary_load(binary);
	return binary->tables && binary->kind->locate && binary->kind->locate(binary, probe) ? binary->image : NULL;
}

struct symbol binary_find_caller(struct binary *binary, u64 offset)
{
	struct symbol here = binary_find(binary, &(struct probe){ offset });
	struct probe call = { offset - 1 };
	/* The kernel's stacks also hold where it was interrupted, and it leaves a gap after a call that does not
	 * return. */
	if ((here.kind >= SYMBOL_UNNAMED && here.start < offset) || binary->kind->is_kernel ||
	    !binary_image_at(binary, &call))
		return here;
	/* Not every frame was left by a call: a signal handler returns to the start of a function. */
	struct symbol before = binary_find(binary, &(struct probe){ offset - 1 });
	return before.kind >= SYMBOL_UNNAMED && image_follows_call(binary->image, call.address + 1) ? before : here;
}

perfsift_bytes binary_code_at(struct binary *binary, u64 offset)
{
	binary_load(binary);
	return binary->kind->code ? binary->kind->code(binary, offset) : (perfsift_bytes){ 0 };
}

perfsift_bytes image_code_at(struct binary *binary, u64 offset)
{
	struct probe probe = probe_at(offset);
	struct image *image = binary_image_at(binary, &probe);
	return image ? elf_bytes_at(image->file, probe.address) : (perfsift_bytes){ 0 };
}

void put_symbol_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	binary->kind->put_name(out, binary, symbol);
}

/* Memory that is not code has no names. */
static struct symbol find_nothing(struct binary *binary, struct probe *probe)
{
	return (struct symbol){ SYMBOL_NONE };
}

/* A BPF program or a trampoline is one function, which the recording names. */
static struct symbol find_whole(struct binary *binary, struct probe *probe)
{
	return (struct symbol){ SYMBOL_NAMED };
}

static void put_own_name(struct buffer *out, struct binary *binary, struct symbol symbol)
{
	put_string(out, binary->path);
}

const struct binary_kind memory_kind = { "memory", .find = find_nothing, .put_name = put_own_name };
const struct binary_kind kernel_stub_kind = { "kernel code", .find = find_whole, .put_name = put_own_name,
					      .code = kcore_code_at, .is_kernel = true };

const struct perfsift_build_id *binary_build_id(const struct binary *binary)
{
	return binary->image ? &binary->image->file->build_id : &binary->identity.build_id;
}
