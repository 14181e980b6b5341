#include "api/handles.h"

#define SAME_CODE(name) _Static_assert((int)SYMFOLD_##name == (int)name, #name)

SAME_CODE(ERROR_NO_MEMORY);
SAME_CODE(ERROR_SYSTEM);
SAME_CODE(ERROR_USAGE);
SAME_CODE(ERROR_NOT_FOUND);
SAME_CODE(ERROR_UNSUPPORTED);
SAME_CODE(ERROR_TRUNCATED);
SAME_CODE(ERROR_DAMAGED);
SAME_CODE(ERROR_LIMIT);
SAME_CODE(ERROR_CANCELLED);

enum symfold_error_code symfold_error_code(const struct symfold_error *error)
{
	return (enum symfold_error_code)error_code(error);
}

const char *symfold_error_message(const struct symfold_error *error)
{
	return error_message(error);
}

void symfold_error_destroy(struct symfold_error *error)
{
	error_destroy(error);
}
