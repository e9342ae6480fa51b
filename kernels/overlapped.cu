// A block loads a tile and its halo into shared memory, and computes the tile from there.
//
//     h h h h h h h h
//     h h h h h h h h      Every thread loads. The halo (h) is only loaded: it is the edge of the next tile,
//     h h # # # # h h      so tiles overlap and each point (#) is written once.
//     h h # # # # h h
//     h h h h h h h h      A shared stage is computed in the tile and in as much of the halo as later stages read.
//     h h h h h h h h

// The offsets from the tile's corner at which something with this extent is needed.
INLINE constexpr Box around_tile(Box extent) { return Box{{}, Index(TILE) - Index{1, 1, 1}}.grown(extent); }

// Held value K, at an offset from the tile's corner.
template <int K>
INLINE auto& held(Index within) {
  constexpr Box box = around_tile(Held<K>::EXTENT);
  const Index index = within - box.low;
  return reinterpret_cast<typename Held<K>::Type*>(shared_memory() + Held<K>::SHARED_AT)
      [(index.z * box.size().y + index.y) * box.size().x + index.x];
}

struct TilePoint : GlobalPoint<Arguments> {
  Index within;

  template <int K, int X, int Y, int Z>
  INLINE auto read() const { return held<K>(within + Index{X, Y, Z}); }

  template <int K>
  INLINE void share(typename Held<K>::Type value) { held<K>(within) = value; }
};

// Deals out the points of the tile, grown by `extent`, to the block's threads.
template <int UNROLLED, class Body>
INLINE void for_points(const Arguments& arguments, Box extent, Body body) {
  const Box box = around_tile(extent), needed = arguments.region.grown(extent);
  const u32 width = box.size().x, height = box.size().y;
#pragma unroll UNROLLED
  for (u32 round = 0; round < box.count(); round += THREADS) {
    const u32 number = round + threadIdx.x;
    const Index within = box.low + Index{int(number % width), int(number / width % height), int(number / (width * height))};
    const Index at = arguments.tile_corner(TILE) + within;
    if (number < box.count() && needed.contains(at)) body(at, within);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  if (!is_due(arguments)) return;
  each<HELD>([&]<int K> {
    using Value = Held<K>;
    if constexpr (Value::STAGE < 0)
      for_points<32>(arguments, Value::EXTENT, [&](Index at, Index within) {
        start_copy(&held<K>(within), Value::From::at(arguments, at));
      });
  });
  const Uniforms u = uniforms(arguments);
  finish_copies();

  bool all_finite = true;
  each<STAGES>([&]<int N> {
    __syncthreads();
    for_points<UNROLL>(arguments, EXTENT<N>, [&](Index at, Index within) {
      TilePoint point = {{arguments, at}, within};
      stage(Number<N>(), u, point);
      all_finite &= point.all_finite;
    });
  });
  raise_alarm<WATCH>(arguments, all_finite);
}
