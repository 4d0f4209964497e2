/* Finds out what file the emulated code is from. QEMU translates under a lock, so this needs none. */
#include "base/maps_line.h"
#include "base/vector.h"
#include "capture/plugin/plugin.h"

struct known_mapping {
	u64 start, end, bias, inode;
	u64 epoch; /* in which it was last seen to be there */
};

static VECTOR(struct known_mapping) known;

/* The mapping that has `host`, in the emulated process's addresses. The guest's memory is part of QEMU's own. */
static bool read_mapping(u64 address, u64 host, struct known_mapping *mapping, struct message *message)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct maps_line line;
	bool is_found = false;
	for (char text[PATH_MAX + 128]; !is_found && maps && fgets(text, sizeof(text), maps);) {
		is_found = parse_maps_line(text, &line) && line.start <= host && host < line.end;
		if (!is_found)
			continue;
		message->start = line.start + address - host;
		message->end = line.end + address - host;
		message->offset = line.offset;
		snprintf(message->text, sizeof(message->text), "%s", line.path);
		*mapping = (struct known_mapping){ message->start, message->end,
						   line.inode ? message->start - line.offset : 0, line.inode };
	}
	if (maps)
		fclose(maps);
	return is_found;
}

static struct known_mapping *known_at(u64 address)
{
	for (size_t i = known.count; i-- > 0;)
		if (known.items[i].start <= address && address < known.items[i].end)
			return &known.items[i];
	return NULL;
}

void note_code(struct thread *thread, u64 address, u64 host)
{
	u64 epoch = plugin.mapping_epoch;
	struct known_mapping found, *old = known_at(address);
	if ((old && old->epoch == epoch) || !thread->slot ||
	    !read_mapping(address, host, &found, &thread->slot->message))
		return;
	found.epoch = epoch;
	if (old && old->bias == found.bias && old->inode == found.inode) {
		old->epoch = epoch;
		return;
	}
	struct message *message = &thread->slot->message;
	message->replaces = false;
	FOR_EACH (other, &known) {
		if (other->start < found.end && found.start < other->end) {
			message->replaces = true;
			*other = (struct known_mapping){ 0 };
		}
	}
	vector_push(&known, found);
	message->trigger = 0;
	send_message(thread, SAY_MAPPING);
	plugin.trigger = message->trigger ? message->trigger : plugin.trigger;
}
