// The rings that the ranks' segments of the Poisson solver's ladder make. A thread solves each.
//
//   rank 0    rank 1    rank 2        Each rank gets back the solution at its own first node (#), and at the next one's.
//   #-------  #-------  #------- ...

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  constexpr int RANKS = Index(REGION_SIZE).z;
  const int column = blockIdx.x * THREADS + threadIdx.x;
  if (!is_due(arguments) || column >= Index(REGION_SIZE).x) return;
  const auto row = [&](int number) { return Strided<Solved::distance({0, 0, 1})>{Solved::at(arguments, {column, number, 0})}; };
  const auto part = [&](int first, int n) { return Node{row(SEGMENT + first)[n], row(SEGMENT + first + 1)[n]}; };
  const auto node = [&](int n) { return part(0, n) + part(2, (n + RANKS - 1) % RANKS); };
  const auto link_after = [&](int n) { return row(SEGMENT + 4)[n]; };

  const auto firsts = row(SOLUTION), nexts = row(SOLUTION + 1);
  const Real first = close(eliminate<RANKS>(RANKS, node, link_after, firsts, nexts));
  substitute<RANKS>(RANKS, first, first, link_after, firsts, nexts);
  for (int n = 0; n < RANKS; n++) nexts[n] = firsts[(n + 1) % RANKS];
}
