// Sums along one axis. A thread for each point that is left adds up its line, from the first point to the last.
//
//     o o o o o
//     o o o o o     | ALONG
//     o o o o o     v
//     # # # # #

struct SummedPoint : GlobalPoint<Arguments> {
  double (&totals)[TERMS];

  template <int TERM>
  INLINE void share(double value) { totals[TERM] += value; }
};

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  const Index at = arguments.tile_corner(TILE) + within(TILE);
  if (!is_due(arguments) || !arguments.region.contains(at)) return;

  const Uniforms u = uniforms(arguments);
  double totals[TERMS] = {};
#pragma unroll UNROLL
  for (int index = 0; index < LENGTH; index++) {
    SummedPoint point = {{arguments, at.with(ALONG, index)}, totals};
    stage(Number<0>(), u, point);
  }
  each<TERMS>([&]<int TERM> { *Target<TERM>::at(arguments, at) = totals[TERM]; });
}
