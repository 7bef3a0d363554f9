// Inlined calls in templates, lambdas, local classes and cold paths; quick to compile.
#include <algorithm>
#include <vector>

namespace shapes
{
struct Box {
	long width, height;
	long area() const
	{
		if (width < 0)
			throw width;
		return width * height;
	}
};
} // namespace shapes

#ifdef SECOND_UNIT
long largest(std::vector<shapes::Box> &boxes)
{
	struct Local {
		__attribute__((noinline)) static long twice(const shapes::Box &box)
		{
			return 2 * box.area();
		}
	};
	boxes.push_back({ 1, 1 });
	std::sort(boxes.begin(), boxes.end(),
		  [](const shapes::Box &a, const shapes::Box &b) { return a.area() < b.area(); });
	return Local::twice(boxes.back());
}
#else
long largest(std::vector<shapes::Box> &boxes);

int main(int argc, char **)
{
	std::vector<shapes::Box> boxes;
	for (long i = 0; i < argc * 100; i++)
		boxes.push_back({ i * 7 % 13, i });
	return largest(boxes) < boxes[0].area();
}
#endif
