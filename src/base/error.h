/* A function that can fail returns an error, or NULL when it did not. The caller owns the error. */
#pragma once

#include "base/common.h"

struct error {
	char *message;
	bool is_usage; /* the request was wrong, rather than the input or the machine */
};

struct error *error_new(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull, warn_unused_result));
struct error *error_usage(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull, warn_unused_result));
/* "SUBJECT: " and what errno says. */
struct error *error_from_errno(const char *subject) __attribute__((returns_nonnull, warn_unused_result));
void error_free(struct error *error);

/* Returns the error of `call`, if it has one, from the calling function. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (tried_)                    \
			return tried_;         \
	} while (0)
