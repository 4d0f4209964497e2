// C++ names of several kinds.
namespace geometry
{
template <typename T, int sides> struct Polygon {
	T area(T side) const
	{
		volatile T sum = 0;
		for (int i = 0; i < 30000000; i++)
			sum = sum + side * sides;
		return sum;
	}
};
} // namespace geometry

int main()
{
	return geometry::Polygon<long, 4>().area(2) == 0;
}
