#pragma once

#include "base/common.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Each returns how many of its tests failed. */
int run_base_tests(void);
int run_binary_tests(void);
int run_order_tests(void);
int run_output_tests(void);
int run_space_tests(void);

/* SplitMix64. Every test seeds its own, so a failure repeats. */
static inline u64 next_random(u64 *seed)
{
	u64 word = *seed += UINT64_C(0x9e3779b97f4a7c15);
	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

/* Of any length, so that small numbers are as likely as large ones. */
static inline u64 random_number(u64 *seed)
{
	u64 word = next_random(seed);
	return word >> next_random(seed) % 64;
}
