/*
 * Allocation. Sizes that come from input are checked against the input before they get here, so failure means that
 * the machine is out of memory, and ends the process with a message.
 */
#pragma once

#include "base/common.h"

#include <stdarg.h>

/* Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* Likewise, for memory that will soon be used all over. */
void *allocate_table(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
char *format_string_v(const char *format, va_list arguments) __attribute__((returns_nonnull, format(printf, 1, 0)));

#define NEW(type) ((type *)allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate(count, sizeof(type)))

/* Ends the process, when memory or what stands in for it has failed. */
_Noreturn void give_up(const char *reason);
