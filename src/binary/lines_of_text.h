/* Symbol tables that are text, as kallsyms and JIT maps are: lines of hexadecimal numbers and a name. */
#pragma once

#include "base/common.h"

/* What is left of a line. */
struct line {
	const char *next, *end;
};

/* The line that starts at `start`, without the white space at its end. `after` is where the next one starts. */
static inline struct line line_at(const char *start, const char *text_end, const char **after)
{
	const char *end = memchr(start, '\n', text_end - start);
	*after = end ? end + 1 : text_end;
	for (end = end ? end : text_end; end > start && (u8)end[-1] <= ' ';)
		end--;
	return (struct line){ start, end };
}

static inline const char *skip_byte_order_mark(const char *text, size_t size)
{
	return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

static inline void skip_blanks(struct line *line)
{
	while (line->next < line->end && (*line->next == ' ' || *line->next == '\t'))
		line->next++;
}

/* The value of eight hexadecimal digits at once; false if they are not all that. */
static inline bool eight_hex_digits(const char *text, u32 *value)
{
	const u64 ones = UINT64_MAX / 255, tops = ones * 0x80;
	u64 word;
	memcpy(&word, text, sizeof(word));
	u64 lower = word | ones * 0x20;
	u64 digits = (word + ones * (0x80 - '0')) & ~(word + ones * (0x7f - '9'));
	u64 letters = (lower + ones * (0x80 - 'a')) & ~(lower + ones * (0x7f - 'f')) & tops;
	u64 nibbles = __builtin_bswap64((word & ones * 0x0f) + (letters >> 7) * 9);
	nibbles = (nibbles | nibbles >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = (nibbles | nibbles >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = (u32)(nibbles | nibbles >> 16);
	return ((digits | letters) & ~word & tops) == tops;
}

static inline int hex_digit(char c)
{
	return c >= '0' && c <= '9' ? c - '0' : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* Takes a number, with or without 0x, and the blanks around it. False unless more of the line follows. */
static inline bool take_hex_field(struct line *line, u64 *value)
{
	skip_blanks(line);
	if (line->end - line->next > 2 && line->next[0] == '0' && (line->next[1] | 0x20) == 'x')
		line->next += 2;
	const char *start = line->next;
	*value = 0;
	for (u32 eight; line->end - line->next >= 8 && line->next - start < 16 && eight_hex_digits(line->next, &eight);
	     line->next += 8)
		*value = *value << 32 | eight;
	for (int digit; line->next < line->end && (digit = hex_digit(*line->next)) >= 0; line->next++)
		*value = *value << 4 | (u64)digit;
	const char *end = line->next;
	skip_blanks(line);
	return end > start && end - start <= 16 && line->next > end;
}
