/* What could not be read, gathered from any thread into one message. */
#pragma once

#include "base/threads.h"

struct damage {
	pthread_mutex_t mutex;
	u64 places;
	u64 lost_bytes;
	/* Of the place that comes first in the file. */
	char *file;
	u64 offset;
	char *cause;
};

void damage_note(struct damage *damage, const char *file, u64 offset, u64 lost_bytes, const char *cause, ...) PRINTF(5);
/* More was lost to damage that is noted already. */
void damage_add_loss(struct damage *damage, u64 lost_bytes);
/* NULL if nothing was damaged. The caller frees it. */
char *damage_describe(struct damage *damage);
void damage_free(struct damage *damage);
