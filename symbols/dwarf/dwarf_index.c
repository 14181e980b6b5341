// First the root of each unit is read, which tells the units that hold wanted code. Threads then
// read those, each into a builder of its own, and the results are added to the module's builder in
// the order of the file. So the index has the same bytes for any number of threads.
#include "symbols/dwarf/dwarf_index.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/lookahead.h"
#include "symbols/dwarf/entry_ranges.h"
#include "symbols/dwarf/unit_reader.h"

// Units differ a thousandfold in size, and the others must be able to run ahead of a large one.
enum { SLOTS_FOR_EACH_JOB = 48 };

// So many of the last units are started largest first, or one of them could keep a single thread
// busy long after the others have finished.
enum { LAST_UNITS_FOR_EACH_JOB = 12 };

struct wanted_unit {
	struct unit_place place;
	struct unit_result result;
	bool is_read;
};

struct reading {
	struct dwarf_module module;
	struct claims claims;
	VECTOR(struct wanted_unit) units;
	size_t added_count; // of units, to the module's builder
	struct symfold_error *first_damage;
	uint64_t damaged_offset;

	struct lookahead *lookahead;
	VECTOR(struct wanted_unit *) slots;
	VECTOR(struct unit_reader) readers; // one for each job
	pthread_mutex_t lock;
	VECTOR(struct unit_reader *) idle_readers;
};

static void reading_deinit(struct reading *reading)
{
	lookahead_destroy(reading->lookahead);
	VECTOR_FOR_EACH(unit, &reading->units)
		unit_result_deinit(&unit->result);
	VECTOR_FOR_EACH(reader, &reading->readers)
		unit_reader_deinit(reader);
	vector_deinit(&reading->slots);
	vector_deinit(&reading->readers);
	vector_deinit(&reading->idle_readers);
	vector_deinit(&reading->units);
	split_packages_deinit(&reading->module.packages);
	claims_deinit(&reading->claims);
	error_destroy(reading->first_damage);
}

static struct symfold_error *survive(struct reading *reading, uint64_t offset,
				     struct symfold_error *err)
{
	if (!err || error_is_fatal(err))
		return err;
	if (reading->first_damage && reading->damaged_offset <= offset) {
		error_destroy(err);
		return NULL;
	}
	error_destroy(reading->first_damage);
	reading->first_damage = error_wrap(err, "the unit at %#" PRIx64, offset);
	reading->damaged_offset = offset;
	return NULL;
}

static struct symfold_error *read_alternate(struct dwarf_module *module)
{
	const struct dwarf_source *source = module->source;
	SCOPED_VALUE(debug_file_close) struct debug_file trial = {0};
	TRY(debug_sections_read(&source->alternate, "", source->jobs, &trial.sections));
	// It may hold nothing but strings, and those serve even if its entries cannot be read.
	struct symfold_error *err =
		trial.sections.of[DEBUG_INFO].size ? debug_file_open(&trial) : NULL;
	module->has_alternate = true;
	module->alternate_sections = trial.sections;
	if (err)
		module->alternate_sections.of[DEBUG_INFO].size = 0;
	return err;
}

static struct symfold_error *create_readers(struct reading *reading, unsigned jobs)
{
	TRY(vector_resize(&reading->readers, jobs));
	for (size_t i = 0; i < jobs; i++) {
		unit_reader_init(&reading->readers.items[i], &reading->module);
		TRY(vector_push(&reading->idle_readers, &reading->readers.items[i]));
	}
	return NULL;
}

static struct symfold_error *survey_unit(struct reading *reading, struct debug_file *file,
					 Dwarf_Die root)
{
	unsigned tag = die_tag(file, root);
	if (tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit)
		return NULL;
	const struct dwarf_source *source = reading->module.source;
	struct unit *unit;
	SCOPED_VALUE(vector_deinit) intervals extent = {0};
	TRY(debug_file_unit_of(file, root, &unit));
	// Not from .debug_aranges, which clang leaves out.
	TRY(entry_ranges(unit, &unit->root, source->code, &extent));
	if (!index_builder_wants_any(reading->claims.builder, &extent))
		return NULL;
	if (entry_has(&unit->root, AT_DWO_NAME))
		TRY(split_packages_seek(&reading->module.packages, source));
	TRY(claims_foresee(&reading->claims, unit->offset, &extent));
	struct unit_place place = {.offset = unit->offset,
				   .size = unit->end_offset - unit->offset,
				   .root_offset = unit->root_offset};
	return vector_push(&reading->units, (struct wanted_unit){.place = place});
}

static struct symfold_error *survey(struct reading *reading)
{
	// Its handle comes to hold the abbreviations of every unit, so it is not kept.
	SCOPED_VALUE(unit_reader_deinit) struct unit_reader reader;
	unit_reader_init(&reader, &reading->module);
	struct debug_file *file = &reader.whole;
	TRY(debug_file_open(file));
	for (;;) {
		SCOPED(dwarf_dealloc_die) Dwarf_Die root = NULL;
		TRY(debug_file_next_unit(file, &root));
		if (!root)
			return NULL;
		TRY(survive(reading, die_offset(file, root), survey_unit(reading, file, root)));
	}
}

static struct symfold_error *read_slot(void *context, size_t index)
{
	struct reading *reading = context;
	struct wanted_unit *unit = reading->slots.items[index];
	pthread_mutex_lock(&reading->lock);
	struct unit_reader *reader = reading->idle_readers.items[--reading->idle_readers.count];
	pthread_mutex_unlock(&reading->lock);

	struct symfold_error *err = unit_reader_read(reader, unit->place, &unit->result);

	pthread_mutex_lock(&reading->lock);
	reading->idle_readers.items[reading->idle_readers.count++] = reader;
	pthread_mutex_unlock(&reading->lock);
	return err;
}

// Waits for one more unit, and adds those whose turn has come.
static struct symfold_error *take_unit(struct reading *reading, struct buffer *missing_units)
{
	uint32_t index;
	TRY(lookahead_take(reading->lookahead, &index));
	reading->slots.items[index]->is_read = true;
	for (; reading->added_count < reading->units.count; reading->added_count++) {
		struct wanted_unit *unit = &reading->units.items[reading->added_count];
		if (!unit->is_read)
			break;
		TRY(claims_add_unit(&reading->claims, &unit->result.code));
		TRY(survive(reading, unit->place.root_offset, TAKE(unit->result.damage)));
		buffer_append(missing_units, buffer_bytes(&unit->result.missing_unit));
		unit_result_deinit(&unit->result);
	}
	return buffer_check(missing_units);
}

static int compare_largest_first(const void *a, const void *b)
{
	return COMPARE((*(struct wanted_unit *const *)b)->place.size,
		       (*(struct wanted_unit *const *)a)->place.size);
}

static struct symfold_error *read_units(struct reading *reading, struct buffer *missing_units)
{
	size_t jobs = reading->readers.count;
	SCOPED_VALUE(vector_deinit) VECTOR(struct wanted_unit *) order = {0};
	VECTOR_FOR_EACH(unit, &reading->units)
		TRY(vector_push(&order, unit));
	size_t last_count = MIN_OF(order.count, jobs * LAST_UNITS_FOR_EACH_JOB);
	if (last_count)
		qsort(order.items + order.count - last_count, last_count, sizeof(*order.items),
		      compare_largest_first);

	TRY(vector_resize(&reading->slots, jobs * SLOTS_FOR_EACH_JOB));
	TRY(lookahead_create(jobs, reading->slots.count, read_slot, reading, &reading->lookahead));
	VECTOR_FOR_EACH(unit, &order) {
		if (lookahead_free_slot(reading->lookahead) == NO_ID)
			TRY(take_unit(reading, missing_units));
		reading->slots.items[lookahead_free_slot(reading->lookahead)] = *unit;
		lookahead_submit(reading->lookahead);
	}
	while (lookahead_pending(reading->lookahead))
		TRY(take_unit(reading, missing_units));
	return NULL;
}

struct symfold_error *dwarf_index(const struct dwarf_source *source, struct index_builder *builder,
				  struct buffer *missing_units)
{
	SCOPED_VALUE(reading_deinit)
	struct reading reading = {
		.module = {.source = source, .claims = &reading.claims},
		.claims = {.builder = builder, .symbols = source->symbols},
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	TRY(debug_sections_read(&source->file, "", source->jobs, &reading.module.sections));
	struct symfold_error *err = source->alternate.file ? read_alternate(&reading.module) : NULL;
	if (error_is_fatal(err))
		return err;
	reading.first_damage = err ? error_wrap(err, "its dwz file") : NULL;

	TRY(create_readers(&reading, workers_count(source->jobs)));
	// The units before one that cannot be found are still read.
	SCOPED(error_destroy) struct symfold_error *early_end = survey(&reading);
	if (!error_is_fatal(early_end))
		TRY(read_units(&reading, missing_units));
	return early_end ? TAKE(early_end) : TAKE(reading.first_damage);
}
