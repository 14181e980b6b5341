#include "query/pattern.h"
#include "unit.h"

static void wildcards_mean_what_perfview_means(void **state)
{
	static const struct {
		const char *pattern, *subject;
		bool matches;
	} cases[] = {
		{"ALLOC", "libc!malloc", true},
		{"É", "café", true},
		{"^malloc", "libc!malloc", false},
		{"^lib*loc", "libc!malloc", true},
		{"^%!", "System.Linq_2?!f", true},
		{"^%!", "libssl-3!f", false},
		{"^a|b", "cb", true},
		{"^{a|b}", "cb", false},
		{"a.c", "abc", false},
		{"f$", "f", false},
		{"a&b", "a b", false},
		{"f(int[])+\\?", "f(int[])+\\?", true},
		{"@^f\\d+$", "F12", true},
		{"@^f\\d+$", "f12x", false},
		{"a*b", "a\xff\nb", true},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		SCOPED(pattern_destroy) struct pattern *pattern = NULL;
		bool matches = false;
		assert_ok(pattern_compile(bytes_of_string(cases[i].pattern), &pattern));
		assert_ok(pattern_match(pattern, bytes_of_string(cases[i].subject), &matches));
		if (matches != cases[i].matches)
			fail_msg("'%s' on '%s'", cases[i].pattern, cases[i].subject);
	}
}

static void captures_are_numbered_by_opening_brace(void **state)
{
	SCOPED(pattern_destroy) struct pattern *pattern = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	bool matches = false;
	assert_ok(pattern_compile(BYTES_LITERAL("{{%}!%}::{x|{y}}"), &pattern));
	assert_ok(pattern_match(pattern, BYTES_LITERAL("lib/app!Shop::xz"), &matches));
	assert_true(matches);
	assert_ok(pattern_expand(pattern, BYTES_LITERAL("$1,$2,$3,$4,$9,$0,$&,$x,$"), &name));
	assert_string_equal(buffer_string(&name), "app!Shop,app,x,,,app!Shop::x,app!Shop::x,$x,$");
}

static void unbalanced_patterns_are_usage_errors(void **state)
{
	static const char *const texts[] = {"{", "}", "{a}}", "{{a}", "@(", "@[a", "@\\"};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		struct pattern *pattern;
		assert_fails(pattern_compile(bytes_of_string(texts[i]), &pattern), ERROR_USAGE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wildcards_mean_what_perfview_means),
		cmocka_unit_test(captures_are_numbered_by_opening_brace),
		cmocka_unit_test(unbalanced_patterns_are_usage_errors),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
