/* What was loaded from files, kept apart from any one recording so that many can share it. Starts zeroed. */
#pragma once

#include "base/intern.h"
#include "base/threads.h"
#include "binary/kallsyms.h"

struct store {
	pthread_mutex_t mutex;
	struct interner image_keys;
	VECTOR(struct image *) images;
	atomic_size_t source_size, source_uses; /* of their DWARF */

	pthread_mutex_t kallsyms_mutex;
	struct interner kallsyms_paths;
	VECTOR(struct kallsyms) kallsyms;
};

/* Makes `kallsyms` a view of the list at `path`, which is read only once. False if that shows no addresses. */
bool store_lend_kallsyms(struct store *store, const char *path, struct kallsyms *kallsyms);
/* An image refers to the catalog that first needed it, so call this before those are freed. */
void store_free(struct store *store);
