#include "symbols/load/pieces.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "symbols/load/stored_index.h"

enum {
	MOST_PIECES = 128,
	// Where a file does not say how much code it describes, this guesses it from its size.
	FILE_BYTES_FOR_EACH_OF_CODE = 16,
	// A damaged header could claim any amount of code.
	MOST_CODE_FOR_EACH_FILE_BYTE = 64,
};

struct policy {
	// The whole index of a smaller file costs little more than starting the indexer.
	uint64_t smallest_file_bytes;
	// Each piece takes one such share besides the wanted blocks, so that even single addresses
	// add up to the whole.
	unsigned shares_of_code;
};

static struct policy policy_for(const struct symbol_file *file)
{
	if (file->richness == RICHNESS_DEBUG_INFO)
		return (struct policy){.smallest_file_bytes = 256 << 10, .shares_of_code = 64};
	return (struct policy){.smallest_file_bytes = 4 << 20, .shares_of_code = 8};
}

bool pieces_suit(const struct module_load *load)
{
	const struct search *search = &load->search;
	const struct symbol_file *richest = search_richest(search);
	// The addresses of a portable PDB are tokens, which lie far apart.
	return richest && richest->size >= policy_for(richest).smallest_file_bytes &&
	       search->id.kind && !identity_is_portable_pdb(&search->id) &&
	       !search->kallsyms.source;
}

// Pieces fit together only if they were made of the same files, so the key stands for those.
static const struct cache_key *key_of(const struct module_load *load, size_t number,
				      struct index_key *storage)
{
	uint64_t stamp = hash_pair(stored_index_stamp_of_files(load),
				   hash_pair(load->search.code_digest, load->wants_details));
	snprintf(storage->variant, sizeof(storage->variant),
		 CACHE_PIECE_VARIANT "-%d-%016" PRIx64 "-%zu", INDEX_VERSION, stamp, number);
	storage->key = (struct cache_key){
		.kind = CACHE_INDEX, .id = load->search.id, .variant = storage->variant};
	return &storage->key;
}

// A piece that lacks split units is good until a file appears that may hold them. If there was such
// a file already, a mark of the piece's name has its stamp.
struct split_mark {
	struct cache_key key;
	char text[sizeof("0123456789abcdef\n")]; // empty if no mark is needed
};

static struct split_mark split_mark_of(const struct module_load *load, const struct cache_key *key,
				       const struct index *piece)
{
	struct index_source source = module_load_source(load);
	uint64_t stamp = index_source_split_stamp(&source, index_info(piece)->missing_units);
	struct split_mark mark = {
		.key = {.kind = CACHE_MARK, .id = key->id, .variant = key->variant}};
	if (stamp)
		snprintf(mark.text, sizeof(mark.text), "%016" PRIx64 "\n", stamp);
	return mark;
}

static struct index *open_piece(struct module_load *load, size_t number)
{
	struct index_key storage;
	const struct cache_key *key = key_of(load, number, &storage);
	SCOPED(index_destroy) struct index *piece = stored_index_open_key(&load->search, key);
	if (!piece || index_info(piece)->is_outdated)
		return NULL;
	struct split_mark mark = split_mark_of(load, key, piece);
	SCOPED_VALUE(file_unmap) struct bytes text = {0};
	if (*mark.text && !(cache_read(load->search.context->cache, &mark.key, NULL, &text) &&
			    bytes_is(text, mark.text)))
		return NULL;
	return TAKE(piece);
}

struct index *pieces_open(struct module_load *load)
{
	SCOPED(index_destroy) struct index *joined = NULL;
	for (size_t number = 0; number < MOST_PIECES; number++) {
		struct index *piece = open_piece(load, number);
		if (!piece)
			break;
		if (!search_survives(&load->search, index_add_piece(&joined, piece)))
			return NULL;
	}
	return TAKE(joined);
}

void pieces_put(const struct module_load *load, const struct index *stored,
		const struct index *piece)
{
	size_t number = stored ? index_piece_count(stored) : 0;
	if (number == MOST_PIECES)
		return;
	const struct cache *cache = load->search.context->cache;
	struct index_key storage;
	const struct cache_key *key = key_of(load, number, &storage);
	struct split_mark mark = split_mark_of(load, key, piece);
	SCOPED(error_destroy)
	struct symfold_error *err = cache_add_bytes(cache, key, index_bytes(piece), NULL);
	if (!err && *mark.text)
		err = cache_add_bytes(cache, &mark.key, bytes_of_string(mark.text), NULL);
}

void pieces_remove(const struct module_load *load)
{
	const struct cache *cache = load->search.context->cache;
	for (size_t number = 0; number < MOST_PIECES; number++) {
		struct index_key storage;
		const struct cache_key *key = key_of(load, number, &storage);
		if (!cache_find(cache, key, NULL))
			return;
		cache_remove(cache, key);
	}
}

// The choice of one piece's blocks. They are counted here, and not given by address.
struct choice {
	const struct index *stored;
	intervals code; // disjoint
	uint64_t code_blocks;
	struct map chosen;
	uint64_t next; // all blocks from the last wanted one up to this are stored or chosen
};

static void choice_deinit(struct choice *choice)
{
	vector_deinit(&choice->code);
	map_deinit(&choice->chosen);
}

static struct symfold_error *list_code(const struct module_load *load, struct choice *choice)
{
	struct index_source source = module_load_source(load);
	struct segment_table segments = index_source_forecast(&source).segments;
	for (uint32_t i = 0; i < segments.count; i++) {
		const struct segment *segment = &segments.items[i];
		if (!segment->executable || !segment->size)
			continue;
		uint64_t last = saturating_add(segment->address, segment->size - 1);
		struct interval blocks = {.start = segment->address / INDEX_BLOCK_BYTES,
					  .end = last / INDEX_BLOCK_BYTES + 1};
		TRY(vector_push(&choice->code, blocks));
		choice->code_blocks += blocks.end - blocks.start;
	}
	uint64_t file_blocks = search_richest(&load->search)->size / INDEX_BLOCK_BYTES;
	choice->code_blocks =
		MIN_OF(choice->code_blocks, file_blocks * MOST_CODE_FOR_EACH_FILE_BYTE);
	if (choice->code.count)
		return intervals_make_disjoint(&choice->code);
	choice->code_blocks = file_blocks / FILE_BYTES_FOR_EACH_OF_CODE;
	return vector_push(&choice->code, (struct interval){.end = UINT64_MAX / INDEX_BLOCK_BYTES});
}

static bool is_free(const struct choice *choice, uint64_t block)
{
	return !(choice->stored && index_covers(choice->stored, block * INDEX_BLOCK_BYTES)) &&
	       !map_find(&choice->chosen, block);
}

// Chooses the next free blocks of code from `first` on, until there are `total`.
static struct symfold_error *choose_from(struct choice *choice, uint64_t first, size_t total)
{
	choice->next = MAX_OF(choice->next, first);
	for (; choice->chosen.entries.count < total; choice->next++) {
		size_t range = intervals_next(&choice->code, choice->next);
		if (range == choice->code.count)
			break;
		choice->next = MAX_OF(choice->next, choice->code.items[range].start);
		if (is_free(choice, choice->next))
			TRY(map_set(&choice->chosen, choice->next, true));
	}
	return NULL;
}

struct symfold_error *pieces_choose_blocks(const struct module_load *load,
					   const struct index *stored, const u64_vector *addresses,
					   u64_vector *blocks_out, bool *is_all_out)
{
	*is_all_out = false;
	SCOPED_VALUE(choice_deinit) struct choice choice = {.stored = stored};
	SCOPED_VALUE(vector_deinit) u64_vector wanted = {0};
	VECTOR_FOR_EACH(address, addresses) {
		uint64_t block = *address / INDEX_BLOCK_BYTES;
		if (wanted.count && *vector_last(&wanted) == block)
			continue;
		TRY(vector_push(&wanted, block));
		if (is_free(&choice, block))
			TRY(map_set(&choice.chosen, block, true));
	}
	size_t needed = choice.chosen.entries.count;
	if (!needed)
		return NULL;

	TRY(list_code(load, &choice));
	size_t total =
		wanted.count +
		choice.code_blocks / policy_for(search_richest(&load->search)).shares_of_code;
	*is_all_out = total >= choice.code_blocks;
	// A block's neighbours are cheap, since they are mostly of the same unit.
	for (size_t i = 0; i < wanted.count; i++)
		TRY(choose_from(&choice, wanted.items[i],
				needed + (total - needed) * (i + 1) / wanted.count));
	VECTOR_FOR_EACH(block, &choice.chosen.entries)
		TRY(vector_push(blocks_out, block->key * INDEX_BLOCK_BYTES));
	vector_sort(blocks_out, compare_u64);
	return NULL;
}
