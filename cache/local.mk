core_sources += \
	cache/aws_profile.c \
	cache/aws_profile.h \
	cache/cabinet.c \
	cache/cabinet.h \
	cache/cache.c \
	cache/cache.h \
	cache/disk.c \
	cache/disk.h \
	cache/endpoint.c \
	cache/endpoint.h \
	cache/entry.c \
	cache/entry.h \
	cache/environment.h \
	cache/export.c \
	cache/export.h \
	cache/file_pointer.c \
	cache/file_pointer.h \
	cache/finder.c \
	cache/finder.h \
	cache/http.c \
	cache/http.h \
	cache/http_headers.c \
	cache/http_headers.h \
	cache/import.c \
	cache/inventory.c \
	cache/inventory.h \
	cache/limited_file.c \
	cache/limited_file.h \
	cache/miss.c \
	cache/miss.h \
	cache/name.c \
	cache/name.h \
	cache/origin.c \
	cache/origin.h \
	cache/packed.c \
	cache/packed.h \
	cache/push.c \
	cache/push.h \
	cache/s3.c \
	cache/s3.h \
	cache/s3_signature.c \
	cache/s3_signature.h \
	cache/server.c \
	cache/server.h \
	cache/server_options.h \
	cache/size_limit.c \
	cache/size_limit.h \
	cache/source_servers.c \
	cache/source_servers.h \
	cache/store_key.c \
	cache/store_key.h \
	cache/store_lookup.c \
	cache/store_lookup.h \
	cache/symbol_path.c \
	cache/symbol_path.h \
	cache/url.c \
	cache/url.h \
	cache/upkeep.c \
	cache/upkeep.h

unit_tests += \
	tests/unit/cache_test \
	tests/unit/symbol_path_test

fuzz_targets += \
	tests/fuzz/cache_entry \
	tests/fuzz/server_settings \
	tests/fuzz/symbol_path
