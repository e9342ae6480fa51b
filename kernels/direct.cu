// A thread for each point, which reads all that it needs from global memory. Only the caches share anything.
//
//     . . o . .
//     o o # o o     # is the thread's point, and o what it reads
//     . . o . .
//
// Ghost fills run here too. Their region is one point thick, and each thread sets every layer on both sides.

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  GlobalPoint<Arguments> point = {arguments, arguments.tile_corner(TILE) + within(TILE)};
  if (!is_due(arguments) || !arguments.region.contains(point.at)) return;

  stage(Number<0>(), uniforms(arguments), point);
  raise_alarm<WATCH>(arguments, point.all_finite);
}
