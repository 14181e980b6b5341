#include "pipeline/option.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>

#include "base/text.h"

struct symfold_error *option_flag(const struct option *option, const char *value, void *field)
{
	*(bool *)field = true;
	return NULL;
}

struct symfold_error *option_text(const struct option *option, const char *value, void *field)
{
	*(const char **)field = value;
	return NULL;
}

struct symfold_error *option_text_list(const struct option *option, const char *value, void *field)
{
	// Each declaration of a vector is a type of its own, so work on a copy.
	VECTOR(const char *) list;
	memcpy(&list, field, sizeof(list));
	TRY(vector_push(&list, value));
	memcpy(field, &list, sizeof(list));
	return NULL;
}

static struct symfold_error *parse_unsigned(struct bytes text, unsigned *out)
{
	uint64_t number;
	if (!text_parse_decimal(text, &number) || number >= UINT_MAX)
		return error_create(ERROR_USAGE, "'%.*s' is not a whole number from 0 to %u",
				    BYTES_FORMAT(text), UINT_MAX - 1);
	*out = (unsigned)number;
	return NULL;
}

struct symfold_error *option_unsigned(const struct option *option, const char *value, void *field)
{
	return parse_unsigned(bytes_of_string(value), field);
}

struct symfold_error *option_id_list(const struct option *option, const char *value, void *field)
{
	SCOPED_VALUE(vector_deinit) u32_vector ids = {0};
	struct bytes rest = bytes_of_string(value);
	do {
		unsigned id = 0;
		TRY(parse_unsigned(text_split(&rest, ','), &id));
		TRY(vector_push(&ids, id));
	} while (rest.size);
	return vector_append((u32_vector *)field, ids.items, ids.count);
}

// The decimal point is `.`, whatever locale a program that uses the library has set.
static double parse_real(const char *text, char **end)
{
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
	if (!plain)
		return strtod(text, end);
	double number = strtod_l(text, end, plain);
	freelocale(plain);
	return number;
}

struct symfold_error *option_real(const struct option *option, const char *value, void *field)
{
	char *end;
	double number = parse_real(value, &end);
	if (end == value || *end || !isfinite(number) || number < 0)
		return error_create(ERROR_USAGE, "'%s' is not a number of 0 or more", value);
	*(double *)field = number;
	return NULL;
}

struct symfold_error *option_percent(const struct option *option, const char *value, void *field)
{
	double percent = 0;
	TRY(option_real(option, value, &percent));
	if (percent > 100)
		return error_create(ERROR_USAGE, "%s is more than 100", value);
	*(double *)field = percent;
	return NULL;
}

struct symfold_error *option_milliseconds(const struct option *option, const char *value,
					  void *field)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"", 1e6},	 {"ns", 1},   {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
		     {"s", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}};
	char *end;
	double number = parse_real(value, &end);
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		if (end != value && isfinite(number) && number >= 0 &&
		    !strcmp(end, units[i].name)) {
			*(int64_t *)field = llround(fmin(number * units[i].ns, 0x1p62));
			return NULL;
		}
	}
	return error_create(
		ERROR_USAGE,
		"'%s' is not a number of milliseconds, or a time such as 250us, 5s or 2min", value);
}

struct symfold_error *option_size(const struct option *option, const char *value, void *field)
{
	if (text_parse_size(bytes_of_string(value), field))
		return NULL;
	return error_create(ERROR_USAGE, "'%s' is not a size such as 500M or 2G", value);
}

struct symfold_error *option_age(const struct option *option, const char *value, void *field)
{
	static const char units[] = "smhdw";
	static const double seconds[] = {1, 60, 3600, 24 * 3600, 7 * 24 * 3600};
	char *end;
	double number = parse_real(value, &end);
	const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
	if (end == value || !unit || end[1] || !(number >= 0))
		return error_create(ERROR_USAGE, "'%s' is not an age such as 12h or 30d", value);
	*(uint64_t *)field = (uint64_t)fmin(number * seconds[unit - units], 0x1p62);
	return NULL;
}

struct symfold_error *option_choice(const struct option *option, const char *value, void *field)
{
	struct bytes rest = bytes_of_string(option->value);
	for (unsigned index = 0; rest.size; index++) {
		if (bytes_is(text_split(&rest, '|'), value)) {
			*(unsigned *)field = index;
			return NULL;
		}
	}
	return error_create(ERROR_USAGE, "'%s' is not one of %s", value, option->value);
}
