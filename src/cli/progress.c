#include "cli/progress.h"

#include <stdio.h>
#include <time.h>

#define FIRST_DELAY (NS_PER_SECOND / 2)
#define INTERVAL (NS_PER_SECOND / 10)
#define CLEAR_LINE "\r\033[K"

void progress_update(void *context, u64 done, u64 total)
{
	static const char bar[] = "##############################";
	struct progress *progress = context;
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	u64 now = (u64)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
	if (!progress->next_drawing)
		progress->next_drawing = now + FIRST_DELAY;
	if (done == UINT64_MAX && progress->is_visible)
		fputs(CLEAR_LINE, stderr);
	if (now < progress->next_drawing || done == UINT64_MAX)
		return;
	progress->next_drawing = now + INTERVAL;
	progress->is_visible = true;
	if (total)
		fprintf(stderr, CLEAR_LINE "[%-*.*s] %" PRIu64 "%%", (int)strlen(bar),
			(int)(strlen(bar) * done / total), bar, 100 * done / total);
	else
		fprintf(stderr, CLEAR_LINE "%" PRIu64 " MB read", done / 1000000);
}
