/*
 * From an address to its frame, for one worker, in three loads.
 *
 * The first finds the address's window: the part of a mapping that lies in one half megabyte of its binary. The
 * window's directory, which serves every process that maps the binary, leads to a piece of 512 bytes. The piece lists
 * the functions that were hit in it. So a symbol table is searched once for each function, not for each address.
 */
#pragma once

#include "process/view.h"
#include "stack/calls.h"
#include "stack/frames.h"

enum { WINDOW_BITS = 19, PIECE_BITS = 9, PIECE_WAYS = 8, WINDOW_CACHE_BITS = 10 };

struct directory {
	u32 id;
	bool has_no_source; /* once sources.h has found that its binary has no DWARF */
	u32 pieces[1 << (WINDOW_BITS - PIECE_BITS)]; /* 0 is the piece that lists nothing */
};

struct window {
	const struct mapping *space;
	u64 start; /* an address */
	u32 size;
	u32 skipped; /* the offset of `start` in the directory's half megabyte */
	struct directory *directory;
	const struct mapping *mapping;
};

typedef i16 piece_offsets __attribute__((vector_size(PIECE_WAYS * sizeof(i16))));

struct piece {
	piece_offsets first, end; /* of each function, within the piece */
	u32 frames[PIECE_WAYS];
};

struct resolver {
	struct frames *frames;
	struct window windows[1 << WINDOW_CACHE_BITS];
	VECTOR(struct piece) pieces;
	struct interner directory_keys; /* a binary and a half megabyte of it */
	VECTOR(struct directory *) directories;
	MAP(u32) whole_pieces; /* by frame: the piece that lists only that frame, all over */
	MAP(u32) leftovers; /* by directory, offset and kind of call: the frames that no piece can list */
	struct arena arena;
};

/* The resolver starts zeroed. */
void resolver_init(struct resolver *resolver, struct frames *frames);
void resolver_free(struct resolver *resolver);
/* The slow paths of the two functions below. */
const struct window *resolver_open_window(struct resolver *resolver, const struct view *view, struct call call);
u32 resolver_look_up(struct resolver *resolver, const struct window *window, struct call call);

/* For an address that may be the kernel's or the user's, whatever `mode` its record has. */
static inline struct call call_at_any(const struct view *view, unsigned mode, u64 address)
{
	if (!is_guest_mode(mode))
		mode = space_find(view->user, address) || !space_find(view->kernel, address) ? PERF_RECORD_MISC_USER :
											       PERF_RECORD_MISC_KERNEL;
	return (struct call){ address, mode, CALL_EXACT };
}

ALWAYS_INLINE const struct mapping *space_of(const struct view *view, struct call call)
{
	const struct mapping *other = call.mode == PERF_RECORD_MISC_KERNEL ? view->kernel : NULL;
	return call.mode == PERF_RECORD_MISC_USER ? view->user : other;
}

ALWAYS_INLINE struct window *window_slot(struct resolver *resolver, const struct mapping *space, u64 address)
{
	/* Windows need not start at a multiple of their size, so each has several slots to be found in. */
	return &resolver->windows[cache_slot((address >> (WINDOW_BITS - 2)) + (uintptr_t)space, WINDOW_CACHE_BITS)];
}

/* NULL if nothing was mapped there. Valid until the next call. */
ALWAYS_INLINE const struct window *window_of(struct resolver *resolver, const struct view *view, struct call call)
{
	const struct mapping *space = space_of(view, call);
	const struct window *window = window_slot(resolver, space, call.address);
	if (likely(window->space == space && call.address - window->start < window->size))
		return window;
	return resolver_open_window(resolver, view, call);
}

/* Stands for one place in one binary, in whichever process. */
static inline u64 place_key(const struct window *window, u64 address)
{
	return (u64)window->directory->id << WINDOW_BITS | (address - window->start + window->skipped);
}

ALWAYS_INLINE const struct piece *piece_at(const struct resolver *resolver, const struct window *window, u64 address)
{
	u32 offset = (u32)(address - window->start) + window->skipped;
	return &resolver->pieces.items[window->directory->pieces[offset >> PIECE_BITS]];
}

/* `window` is what window_of() gave for `call`. */
ALWAYS_INLINE u32 frame_in(struct resolver *resolver, const struct window *window, struct call call)
{
	if (unlikely(!window))
		return unmapped_frame_id(call.mode);
	u32 offset = (u32)(call.address - window->start) + window->skipped;
	const struct piece *piece = piece_at(resolver, window, call.address);
	i16 last = (i16)(offset % BIT(PIECE_BITS));
	/* A return address is settled here only if the byte before it is in the same function. */
	i16 first = (i16)(last - (call.kind == CALL_RETURN));
	/* Which function it is cannot be predicted, so all are tried at once. */
	piece_offsets matches =
		(piece->first <= first) & (piece->end > last) & (piece_offsets){ 1, 2, 3, 4, 5, 6, 7, 8 };
	u64 halves[2];
	memcpy(halves, &matches, sizeof(halves));
	u64 way = (halves[0] | halves[1]) * UINT64_C(0x0001000100010001) >> 48;
	return likely(way) ? piece->frames[way - 1] : resolver_look_up(resolver, window, call);
}

ALWAYS_INLINE u32 frame_of(struct resolver *resolver, const struct view *view, struct call call)
{
	return frame_in(resolver, window_of(resolver, view, call), call);
}
