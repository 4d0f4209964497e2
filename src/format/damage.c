#include "format/damage.h"

#include "base/buffer.h"
#include "base/text.h"

void damage_note(struct damage *damage, const char *file, u64 offset, u64 lost_bytes, const char *cause, ...)
{
	LOCK_SCOPE(&damage->mutex);
	damage->lost_bytes += lost_bytes;
	if (damage->places++ && offset >= damage->offset)
		return;
	damage_free(damage);
	damage->file = format_string("%s", file);
	damage->offset = offset;
	va_list arguments;
	va_start(arguments, cause);
	damage->cause = format_string_v(cause, arguments);
	va_end(arguments);
}

void damage_add_loss(struct damage *damage, u64 lost_bytes)
{
	LOCK_SCOPE(&damage->mutex);
	damage->lost_bytes += lost_bytes;
}

char *damage_describe(struct damage *damage)
{
	LOCK_SCOPE(&damage->mutex);
	if (!damage->places)
		return NULL;
	struct buffer text = { 0 };
	put_format(&text, "%s: at offset %" PRIu64 ", %s", damage->file, damage->offset, damage->cause);
	if (damage->places > 1)
		put_format(&text, "; there is damage in %" PRIu64 " more place%s", damage->places - 1,
			   plural(damage->places - 1));
	if (damage->lost_bytes)
		put_format(&text, "; %" PRIu64 " byte%s lost", damage->lost_bytes, plural(damage->lost_bytes));
	put_string(&text, "; every intact record was read");
	return buffer_string(&text);
}

void damage_free(struct damage *damage)
{
	free(damage->file);
	free(damage->cause);
}
