// Templates, lambdas and local classes, which compilers describe in the most varied ways.
#include <algorithm>
#include <vector>

volatile int sink;

namespace geometry
{
namespace
{
struct Square {
	__attribute__((always_inline)) void grow(int by)
	{
		sink = sink * 31 + by;
	}
};
} // namespace

__attribute__((noinline)) void measure(int count)
{
	struct Local {
		static __attribute__((noinline)) void step(int by)
		{
			Square().grow(by);
		}
	};
	std::vector<int> sides(count, +sink);
	std::sort(sides.begin(), sides.end(), [](int a, int b) { return a % 7 < b % 7; });
	for (int side : sides)
		Local::step(side);
}
} // namespace geometry

int main(int count, char **)
{
	geometry::measure(count);
}
