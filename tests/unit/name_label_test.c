#include "query/name_label.h"
#include "unit.h"

static void a_label_keeps_the_class_while_it_fits(void **state)
{
	static const struct {
		const char *name;
		size_t width;
		const char *label;
	} cases[] = {
		{"llvm::PassManager<llvm::Function>::run", 16, "PassManager::run"},
		{"llvm::PassManager<llvm::Function>::run", 15, "PassManag…::run"},
		{"llvm::PassManager<llvm::Function>::run", 9, "PassM…run"},
		{"llvm::PassManager<llvm::Function>::run", 7, "run"},
		{"llvm::PassManager<llvm::Function>::start", 11, "start"},
		{"shop::(anonymous namespace)::best<std::map<a::b> >", 20, "best"},
		{"std::map<a, b>::operator[](int) const", 20, "map::operator[]"},
		{"std::less<int>::operator()", 20, "less::operator()"},
		{"std::operator< <char>", 20, "std::operator<"},
		{"a::B::operator<=>", 20, "B::operator<=>"},
		{"<a::Vec<T> as core::Drop>::drop::<u8>", 20, "Vec::drop"},
		{"<a::Map<fn() -> b::C>>::next", 20, "Map::next"},
		{"core::cmp::<impl core::Ord for u32>::max", 20, "u32::max"},
		{"java.util.HashMap.getNode", 20, "HashMap.getNode"},
		{"Shop.List`1[Shop.A].Add(!0)", 20, "List`1[…].Add"},
		{"net/http.(*conn).serve", 20, "(*conn).serve"},
		{"github.com/acme/shop.Total", 20, "shop.Total"},
		{"OTHER <<app!std::map<a, b>::find>>", 20, "map::find"},
		{"libc.so.6!malloc", 20, "malloc"},
		{"loads (json/__init__.py:346)", 20, "loads"},
		{"a::計算する", 6, "計算…"},
		{"", 1, ""},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		SCOPED_VALUE(buffer_deinit) struct buffer label = {0};
		name_label_append(&label, name_label_of(bytes_of_string(cases[i].name)),
				  cases[i].width);
		assert_string_equal(buffer_string(&label), cases[i].label);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(a_label_keeps_the_class_while_it_fits)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
