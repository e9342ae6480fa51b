// A thread for each point of a list, which takes turns for as long as it needs. Its variables stay in registers.
//
//     stage 0          stage 1, again and again                        stage 2
//     first values --> next values, and stores to computed points --> results
//
// The outputs of the first two stages are numbered on from each other: the VARIABLES, their next values, and then each
// effect's indices and value. The last variable says whether to go on. Stage 0 also loads what every turn would.

struct LoopPoint : GlobalPoint<Arguments> {
  u64 slots[OUTPUTS];

  template <int K, int...>
  INLINE auto read() const { return reinterpret<typename Output<K>::Type>(slots[K]); }

  template <int K>
  INLINE void share(typename Output<K>::Type value) { slots[K] = to_slot(value); }
};

template <class To>
INLINE void apply(LoopPoint& point) {
  const auto index = [&](int axis) { return To::INDICES + axis < To::VALUE ? int(point.slots[To::INDICES + axis]) : 0; };
  if (index(0) == -1) return;
  typename To::Type* element = To::at(point.arguments, {index(0), index(1), index(2)});
  const typename To::Type value = point.read<To::VALUE>();
  if constexpr (!To::ADDS) *element = value;
  else if constexpr (To::TICKET < 0) atomicAdd(element, value);
  else point.slots[To::TICKET] = atomicAdd(element, value);
}

INLINE void take_turns(LoopPoint point) {
  const Uniforms u = uniforms(point.arguments);
  stage(Number<0>(), u, point);
  while (point.read<VARIABLES - 1>()) {
    point.slots[VARIABLES - 1] = 1;  // It is already, but the compiler would go on choosing by it.
    stage(Number<1>(), u, point);
    each<VARIABLES>([&]<int K> { point.slots[K] = point.slots[VARIABLES + K]; });
    each<EFFECTS>([&]<int N> { apply<Effect<N>>(point); });
  }
  stage(Number<2>(), u, point);
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  if (!is_due(arguments)) return;
  each<UNPACKS>([&]<int N> {
    Tiled<N>::move(arguments, [](auto* element, auto* place) { *place = *element; });
    __syncthreads();
  });
  const Index at = arguments.tile_corner(TILE) + within(TILE);
  if (arguments.region.contains(at)) take_turns({{arguments, at}});
  each<PACKS>([&]<int N> {
    __syncthreads();
    Tiled<N>::move(arguments, [](auto* element, auto* place) { *element = *place; });
  });
}
