#include "binary/store.h"
#include "binary/image.h"

bool store_lend_kallsyms(struct store *store, const char *path, struct kallsyms *kallsyms)
{
	LOCK_SCOPE(&store->kallsyms_mutex);
	u32 index = intern(&store->kallsyms_paths, path, strlen(path));
	if (index == store->kallsyms.count) {
		struct kallsyms list = { 0 };
		if (file_load(path, &list.text))
			kallsyms_parse(&list);
		vector_push(&store->kallsyms, list);
	}
	*kallsyms = store->kallsyms.items[index];
	kallsyms->is_borrowed = true;
	return kallsyms->kernel.all.count;
}

void store_free(struct store *store)
{
	FOR_EACH (image, &store->images)
		image_free(*image);
	vector_free(&store->images);
	interner_free(&store->image_keys);
	FOR_EACH (list, &store->kallsyms)
		kallsyms_free(list);
	vector_free(&store->kallsyms);
	interner_free(&store->kallsyms_paths);
}
