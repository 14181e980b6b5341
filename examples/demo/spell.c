// A toy spelling checker, there to be profiled: it makes up a dictionary, sorts
// it, looks words up, and suggests the nearest one for each that is missing.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP static __attribute__((noinline))

enum { WORDS = 400000, LETTERS = 9, CHECKS = 600000, SUGGESTIONS = 10 };

struct word {
	char letters[LETTERS];
};

static struct word dictionary[WORDS], spare[WORDS];
static uint64_t seed = 1;

static inline uint64_t next_random(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return seed >> 33;
}

static inline struct word make_word(void)
{
	struct word word;
	for (int i = 0; i < LETTERS; i++)
		word.letters[i] = (char)('a' + next_random() % 5);
	return word;
}

static inline int compare_words(const struct word *a, const struct word *b)
{
	for (int i = 0; i < LETTERS; i++) {
		if (a->letters[i] != b->letters[i])
			return a->letters[i] - b->letters[i];
	}
	return 0;
}

STEP void merge(struct word *words, int middle, int count)
{
	for (int left = 0, right = middle, out = 0; out < count; out++) {
		int takes_left = right == count ||
				 (left < middle && compare_words(&words[left], &words[right]) <= 0);
		spare[out] = words[takes_left ? left++ : right++];
	}
	for (int i = 0; i < count; i++)
		words[i] = spare[i];
}

STEP void merge_sort(struct word *words, int count)
{
	if (count < 2)
		return;
	merge_sort(words, count / 2);
	merge_sort(words + count / 2, count - count / 2);
	merge(words, count / 2, count);
}

STEP void build_dictionary(void)
{
	for (int i = 0; i < WORDS; i++)
		dictionary[i] = make_word();
	merge_sort(dictionary, WORDS);
}

static inline int look_up(const struct word *word)
{
	int low = 0, high = WORDS - 1;
	while (low < high) {
		int middle = (low + high) / 2;
		if (compare_words(&dictionary[middle], word) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return !compare_words(&dictionary[low], word);
}

STEP int check_text(void)
{
	int missing = 0;
	for (int i = 0; i < CHECKS; i++) {
		struct word word = make_word();
		missing += !look_up(&word);
	}
	return missing;
}

static inline int least(int a, int b)
{
	return a < b ? a : b;
}

static inline int edit_distance(const struct word *a, const struct word *b)
{
	int row[LETTERS + 1];
	for (int j = 0; j <= LETTERS; j++)
		row[j] = j;
	for (int i = 0; i < LETTERS; i++) {
		int diagonal = row[0]++;
		for (int j = 0; j < LETTERS; j++) {
			int replace = diagonal + (a->letters[i] != b->letters[j]);
			diagonal = row[j + 1];
			row[j + 1] = least(replace, least(row[j], diagonal) + 1);
		}
	}
	return row[LETTERS];
}

STEP int suggest(struct word word)
{
	int best = LETTERS;
	for (int i = 0; i < WORDS; i++)
		best = least(best, edit_distance(&word, &dictionary[i]));
	return best;
}

int main(void)
{
	build_dictionary();
	int missing = check_text(), edits = 0;
	for (int i = 0; i < SUGGESTIONS; i++)
		edits += suggest(make_word());
	printf("%d words are misspelt; %d suggestions need %d edits\n", missing, SUGGESTIONS,
	       edits);
	return EXIT_SUCCESS;
}
