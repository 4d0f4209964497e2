#include "base/error.h"

#include "base/memory.h"

static __attribute__((format(printf, 2, 0))) struct error *error_of(bool is_usage, const char *format,
								    va_list arguments)
{
	struct error *error = NEW(struct error);
	error->message = format_string_v(format, arguments);
	error->is_usage = is_usage;
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *error = error_of(false, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_usage(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *error = error_of(true, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_from_errno(const char *subject)
{
	return error_new("%s: %m", subject);
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
