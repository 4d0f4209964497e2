/* The program that the demo recording is of: it makes up words, sorts them and counts them. It needs no library. */
enum { WORDS = 60000, LETTERS = 5, BUCKETS = 1 << 17 };

struct word {
	char letters[LETTERS + 1];
};

static struct word words[WORDS], spare[WORDS], seen[BUCKETS];
static unsigned state = 1;

static unsigned next_random(void)
{
	state = state * 1664525 + 1013904223;
	return state >> 16;
}

static void make_up_words(void)
{
	for (int i = 0; i < WORDS; i++)
		for (int j = 0; j < LETTERS; j++)
			words[i].letters[j] = (char)('a' + next_random() % 9);
}

static int compare_words(const struct word *a, const struct word *b)
{
	int i = 0;
	while (a->letters[i] && a->letters[i] == b->letters[i])
		i++;
	return a->letters[i] - b->letters[i];
}

static void merge(int first, int middle, int end)
{
	for (int i = first, left = first, right = middle; i < end; i++)
		if (right == end || (left < middle && compare_words(&words[left], &words[right]) <= 0))
			spare[i] = words[left++];
		else
			spare[i] = words[right++];
	for (int i = first; i < end; i++)
		words[i] = spare[i];
}

static void sort_words(void)
{
	for (int size = 1; size < WORDS; size *= 2)
		for (int first = 0; first + size < WORDS; first += 2 * size)
			merge(first, first + size, first + 2 * size < WORDS ? first + 2 * size : WORDS);
}

static unsigned hash_word(const struct word *word)
{
	unsigned hash = 2166136261;
	for (int i = 0; i < LETTERS; i++)
		hash = (hash ^ (unsigned char)word->letters[i]) * 16777619;
	return hash;
}

static void count_words(void)
{
	for (int i = 0; i < WORDS; i++) {
		unsigned bucket = hash_word(&words[i]) % BUCKETS;
		while (seen[bucket].letters[0] && compare_words(&seen[bucket], &words[i]) != 0)
			bucket = (bucket + 1) % BUCKETS;
		seen[bucket] = words[i];
	}
}

int main(void)
{
	for (int round = 0; round < 10; round++) {
		make_up_words();
		count_words();
		sort_words();
		count_words();
	}
	return 0;
}

/* A frame pointer of 0 ends the stack. */
__asm__(".globl _start; _start: xor %ebp, %ebp; call main; mov %eax, %edi; mov $60, %eax; syscall");
