#include "pt/blocks.h"

#include "binary/image.h"

/* Instructions start within the first LONGEST_BLOCK bytes, and so lie within REACH. */
enum { LONGEST_BLOCK = 64, REACH = LONGEST_BLOCK + LONGEST_X86_INSTRUCTION };

struct code {
	u8 bytes[REACH];
	u64 size;
};

/* The pokes that may touch the code at `address` are those from here on that start before its end. */
static const struct poke *first_poke_near(const struct trace *trace, u64 address)
{
	size_t low = 0;
	for (size_t high = trace->pokes.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (range_end(trace->pokes.items[middle].address, trace->longest_poke) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return trace->pokes.count ? &trace->pokes.items[low] : NULL;
}

#define FOR_EACH_POKE(poke, trace, at)                                                                           \
	for (const struct poke *poke = first_poke_near(trace, at);                                               \
	     poke && poke < (trace)->pokes.items + (trace)->pokes.count && poke->address < range_end(at, REACH); \
	     poke++)

bool is_poked(const struct trace *trace, u64 address)
{
	FOR_EACH_POKE(poke, trace, address)
	if (range_end(poke->address, MAX(poke->old_bytes.count, poke->new_bytes.count)) > address)
		return true;
	return false;
}

/* A byte is what the last poke before `time` made it, or else what the first one after that found there. */
static void apply_pokes(const struct trace *trace, u64 address, u64 time, struct code *code)
{
	u64 ranks[REACH] = { 0 };
	FOR_EACH_POKE(poke, trace, address)
	{
		bool is_past = poke->time <= time;
		perfsift_bytes bytes = is_past ? poke->new_bytes : poke->old_bytes;
		u64 rank = is_past ? BIT(63) | poke->time : ~poke->time & (BIT(63) - 1);
		for (size_t i = 0; i < REACH; i++) {
			if (address + i - poke->address < bytes.count && rank >= ranks[i]) {
				code->bytes[i] = bytes.items[address + i - poke->address];
				ranks[i] = rank;
			}
		}
	}
	while (code->size < REACH && ranks[code->size])
		code->size++;
}

static struct code read_code(const struct mapping *mapping, u64 address)
{
	perfsift_bytes bytes = binary_code_at(mapping->binary, address - mapping->bias);
	struct code code = { .size = MIN(bytes.count, REACH) };
	if (code.size)
		memcpy(code.bytes, bytes.items, code.size);
	return code;
}

static struct block_of_code disassemble(const struct code *code, u64 offset, unsigned bits)
{
	struct block_of_code block = { .offset = offset, .starts = 1, .kind = STEP_INVALID };
	do {
		struct instruction next = decode_x86(code->bytes + block.size, code->size - block.size, bits);
		if (next.kind == STEP_INVALID)
			break;
		block.starts |= BIT(block.size);
		block.count++;
		block.size += block.last_size = next.size;
		block.kind = next.kind;
		block.flags = next.flags | (next.kind > STEP_CONDITIONAL ? PT_INDIRECT : 0);
		block.distance = next.distance;
	} while (block.kind == STEP_PLAIN && block.size < LONGEST_BLOCK);
	/* Code that only wants to know where it is calls the next instruction, and the processor expects no return. */
	if (block.kind == STEP_CALL && !block.distance)
		block.kind = STEP_JUMP;
	return block;
}

static bool may_leave_function(struct binary *binary, const struct block_of_code *block)
{
	if (block->kind != STEP_JUMP && block->kind != STEP_CONDITIONAL)
		return true;
	u64 end = block->offset + block->size;
	struct symbol from = binary_find(binary, &(struct probe){ end - 1 });
	struct symbol to = binary_find(binary, &(struct probe){ end + block->distance });
	return from.kind != to.kind || from.start != to.start;
}

static bool is_wanted(const struct pt_wants *wants, struct binary *binary, const struct block_of_code *block)
{
	return block->flags &&
	       (block->flags & wants->branch_flags || (wants->has_leaps && may_leave_function(binary, block)) ||
		(wants->needs_every_branch && wants->needs_every_branch(binary)));
}

static const struct block_of_code *known_block(struct blocks *blocks, const void *key, size_t size)
{
	LOCK_SCOPE(&blocks->mutex);
	u32 index = intern_find(&blocks->keys, key, size);
	return index == NOT_INTERNED ? NULL : blocks->all.items[index];
}

const struct block_of_code *block_at(struct blocks *blocks, const struct mapping *mapping, u64 address, unsigned bits,
				     u64 time)
{
	struct binary *binary = mapping->binary;
	struct {
		u64 offset, binary;
		struct code code;
	} key = { address - mapping->bias, (u64)binary->id << 8 | bits };
	bool changes = binary->kind->is_kernel && is_poked(blocks->trace, address);
	if (changes) {
		struct code code = read_code(mapping, address);
		apply_pokes(blocks->trace, address, time, &code);
		memcpy(key.code.bytes, code.bytes, key.code.size = code.size);
	}
	size_t key_size = changes ? sizeof(key) : sizeof(key) - sizeof(key.code);
	const struct block_of_code *known = known_block(blocks, &key, key_size);
	if (known)
		return known;
	if (!changes)
		key.code = read_code(mapping, address);
	bits = bits ? bits : binary->image && !elf_is_64_bit(binary->image->file) ? 32 : 64;
	struct block_of_code block = disassemble(&key.code, key.offset, bits);
	block.binary = changes ? 0 : binary->id;
	block.is_wanted = is_wanted(blocks->wants, binary, &block);
	LOCK_SCOPE(&blocks->mutex);
	u32 index = intern(&blocks->keys, &key, key_size);
	if (index == blocks->all.count)
		vector_push(&blocks->all,
			    memcpy(ARENA_NEW(&blocks->arena, struct block_of_code), &block, sizeof(block)));
	return blocks->all.items[index];
}

void blocks_free(struct blocks *blocks)
{
	interner_free(&blocks->keys);
	vector_free(&blocks->all);
	arena_free(&blocks->arena);
}
