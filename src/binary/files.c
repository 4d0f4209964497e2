#include "binary/files.h"

#include "binary/identity.h"

#include <ctype.h>
#include <stdio.h>

struct member binary_member(const struct binary *binary, const char *role)
{
	/* The name is there for people, and the hash tells binaries apart. */
	char name[48] = { 0 };
	for (size_t i = 0; binary->name[i] && i + 1 < sizeof(name); i++)
		name[i] = isalnum((u8)binary->name[i]) || (i && strchr(".+-", binary->name[i])) ? binary->name[i] : '_';
	struct member member;
	snprintf(member.name, sizeof(member.name), "%s-%016" PRIx64 "/%s", name, binary->hash, role);
	return member;
}

struct member companion_member(const struct binary *binary, const struct elf_file *file, const char *role)
{
	if (!file->build_id.size)
		return binary_member(binary, role);
	struct member member;
	snprintf(member.name, sizeof(member.name), "%s/%s", build_id_text(&file->build_id).text, role);
	return member;
}

bool packed_content(const struct catalog *catalog, struct member member, struct file_content *content)
{
	perfsift_bytes bytes = pack_member(&catalog->recording->pack, member.name);
	*content = (struct file_content){ bytes.items, bytes.count, CONTENT_BORROWED };
	return bytes.count;
}

struct elf_file *packed_elf(const struct catalog *catalog, struct member member)
{
	struct file_content content;
	return packed_content(catalog, member, &content) ? elf_file_of_content("the pack", content) : NULL;
}

void note_content(struct catalog *catalog, struct member member, const u8 *bytes, size_t size)
{
	if (!catalog->options.notes_files)
		return;
	LOCK_SCOPE(&catalog->mutex);
	if (intern(&catalog->member_names, member.name, strlen(member.name)) == catalog->members.count)
		vector_push(&catalog->members, (perfsift_bytes){ bytes, size });
}

struct elf_file *note_elf(struct catalog *catalog, struct member member, struct elf_file *file)
{
	if (file)
		note_content(catalog, member, file->content.items, file->content.count);
	return file;
}
