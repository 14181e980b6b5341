#include "symbols/source/source_text.h"

#include "base/lazy/libcurl.h"
#include "base/text.h"
#include "cache/url.h"
#include "symbols/source/checksum.h"
#include "symbols/source/source_path.h"
#include "tests/fuzz/fuzz.h"

static void check_lines(struct bytes content)
{
	SCOPED_VALUE(source_text_deinit) struct source_text text = {0};
	error_destroy(source_text_set_lines(&text, content));
	for (uint32_t number = 1; source_text_line(&text, number); number++) {
		struct bytes rest = bytes_of_string(source_text_line(&text, number));
		while (rest.size) {
			struct bytes part = text_split(&rest, '\t');
			if (text_clean_length(part) != part.size)
				abort();
		}
	}
	struct source_record record = {.checksum_kind = CHECKSUM_MD5,
				       .checksum = bytes_head(content, 16)};
	checksum_matches(&record, content);
}

static void check_path(struct bytes path)
{
	SCOPED_VALUE(buffer_deinit) struct buffer mapped = {0};
	bool is_whole;
	if (source_path_map("/from=/dev/null/to", path, &mapped, &is_whole) &&
	    (!bytes_starts_with(buffer_bytes(&mapped), "/dev/null/to") ||
	     memmem(buffer_string(&mapped), buffer_size(&mapped), "/../", strlen("/../"))))
		abort();
	source_path_kind(path);
}

// Nothing is fetched.
static void check_url(struct bytes text)
{
	SCOPED_VALUE(buffer_deinit) struct buffer raw = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer project = {0};
	buffer_append(&raw, text);
	if (libcurl_load())
		abort();
	url_append_escaped(&url, buffer_string(&raw));
	url_append_project(&project, buffer_string(&url));
	if (strpbrk(buffer_string(&project), " '\"$`;&|<>()\\") ||
	    (url_is_below(buffer_string(&url), "https://a.example/team") &&
	     strcasecmp(buffer_string(&project), "https://a.example") &&
	     strncasecmp(buffer_string(&project), "https://a.example/team",
			 strlen("https://a.example/team"))))
		abort();
}

// The first line is taken for a recorded path and for a URL too.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = bytes_of(data, size);
	check_lines(rest);
	struct bytes first_line = text_split(&rest, '\n');
	check_path(first_line);
	check_url(first_line);
	return 0;
}
