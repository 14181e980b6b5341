// Freestanding, so that clang and lld-link can make a PDB of it anywhere. Tests
// find lines by the comments at their ends.
extern "C" volatile int sink = 0;

namespace shapes
{
template <typename T> struct Box {
	__forceinline static void store(T value)
	{
		sink = value; // innermost
	}
};

__forceinline void relay(int value)
{
	sink = 1;		// first
	Box<int>::store(value); // middle
}

__declspec(dllexport) __declspec(noinline) void draw(int value)
{
	sink = 0;     // or clang would give the next call no line
	relay(value); // outermost
	sink = 2;
}
} // namespace shapes

// Its call gives it an entry in the unwind table.
__declspec(noinline) static void hidden()
{
	shapes::draw(sink);
	sink = 3;
}

extern "C" __declspec(dllexport) void visible()
{
	hidden();
	sink = 4;
}

extern "C" __declspec(dllexport) int twin_a(int value)
{
	return value * 77;
}

extern "C" __declspec(dllexport) int twin_b(int value)
{
	return value * 77;
}
