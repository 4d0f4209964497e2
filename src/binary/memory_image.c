/* A file of bare machine code, such as a dump of memory. It has no names. */
#include "binary/files.h"

static void load(struct binary *binary)
{
	struct file_content content;
	if (file_load(binary->path, &content))
		binary->tables = memcpy(NEW(struct file_content), &content, sizeof(content));
	else
		binary_set_problem(binary, PROBLEM_MISSING, "it cannot be read");
}

static void unload(void *tables)
{
	file_unload(tables);
	free(tables);
}

static struct symbol find(struct binary *binary, struct probe *probe)
{
	return (struct symbol){ SYMBOL_NONE };
}

static perfsift_bytes code_at(struct binary *binary, u64 offset)
{
	const struct file_content *content = binary->tables;
	return content && offset < content->size ? (perfsift_bytes){ content->bytes + offset, content->size - offset } :
						   (perfsift_bytes){ 0 };
}

const struct binary_kind image_kind = { "memory image", load, unload, find, .code = code_at, .is_file = true };
