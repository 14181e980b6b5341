// Prints the ten hottest functions of some traces.
//
//	cc top.c $(pkg-config --cflags --libs symfold) -o top && ./top perf.data
#include <stdlib.h>
#include <symfold.h>

static void check(struct symfold_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "top: %s\n", symfold_error_message(error));
	exit(1);
}

static void print_message(void *context, enum symfold_message_level level, const char *text)
{
	fprintf(stderr, "top: %s\n", text);
}

static int print_row(void *context, const struct symfold_row *row)
{
	int *rows_left = context;
	printf("%6.2f%%  %s\n", 100.0 * (double)row->exclusive / (double)row->total, row->name);
	return --*rows_left == 0;
}

int main(int argc, char **argv)
{
	struct symfold_callbacks callbacks = {.size = sizeof(callbacks), .message = print_message};
	struct symfold_session *session;
	struct symfold_profile *profile;
	int rows_left = 10;

	check(symfold_session_create(&callbacks, &session));
	check(symfold_set_option(session, "offline", NULL));
	check(symfold_profile_open(session, (const char *const *)argv + 1, argc - 1, &profile));
	check(symfold_walk_table(profile, SYMFOLD_BY_FUNCTION, print_row, &rows_left));
	symfold_profile_destroy(profile);
	symfold_session_destroy(session);
	return 0;
}
