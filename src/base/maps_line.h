/* A line of /proc/PID/maps. */
#pragma once

#include "base/common.h"

#include <stdio.h>

struct maps_line {
	u64 start, end, offset, inode;
	bool is_executable;
	const char *path; /* in the line; it may be empty */
};

/* Cuts off the line's end. */
static inline bool parse_maps_line(char *text, struct maps_line *line)
{
	char permissions[5] = { 0 };
	int path = 0;
	text[strcspn(text, "\n")] = '\0';
	sscanf(text, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &line->start, &line->end,
	       permissions, &line->offset, &line->inode, &path);
	line->is_executable = permissions[2] == 'x';
	line->path = text + path;
	return path;
}
