// A block loads a tile and its halo into shared memory, and computes the tile from there.
//
//     h h h h h h h h
//     h h h h h h h h      Every thread loads. The halo (h) is only loaded: it is the edge of the next tile,
//     h h # # # # h h      so tiles overlap and each point (#) is written once.
//     h h # # # # h h
//     h h h h h h h h      A shared stage is computed in the tile and in as much of the halo as later stages read.
//     h h h h h h h h
//
// Under the temporal strategy the stages are whole steps. A tile at a wall makes their ghosts in shared memory, one axis
// after another. That suits small grids, and the two ends that a rolling pass leaves out.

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

// Deals out the offsets from the tile's corner that are in `box` to the block's threads, from the `first` on.
template <int UNROLLED, class Body>
INLINE void for_offsets(Box box, u32 first, Body body) {
  const u32 width = box.size().x, height = box.size().y;
#pragma unroll UNROLLED
  for (u32 round = 0; round < box.count(); round += THREADS) {
    const u32 number = round + (threadIdx.x + THREADS - first) % THREADS;
    if (number < box.count()) body(box.low + Index{int(number % width), int(number / width % height), int(number / (width * height))});
  }
}

// The same for the points of the tile, grown by `extent`, that are needed and lie in `domain`.
template <int UNROLLED, class Body>
INLINE void for_points(const Arguments& arguments, Box extent, Box domain, Body body) {
  const Box grown = arguments.region.grown(extent), needed = {domain.nearest(grown.low), domain.nearest(grown.high)};
  for_offsets<UNROLLED>(around_tile(extent), 0, [&](Index within) INLINED {
    const Index at = arguments.tile_corner(TILE) + within;
    if (needed.contains(at)) body(at, within);
  });
}

// Makes the ghosts that the tile holds of value K on one side, and says whether it holds any.
template <int K, int SIDE, class Side = Wall<K, SIDE>>
INLINE bool fill_side(const Arguments& arguments, const Uniforms& u) {
  constexpr int axis = SIDE / 2;
  constexpr Box box = around_tile(Held<K>::EXTENT);
  const Index corner = arguments.tile_corner(TILE);
  const int low = corner[axis] + box.low[axis], high = corner[axis] + box.high[axis];
  if (Side::FIRST > high || Side::LAST < low) return false;
  // Each axis starts with other warps, so a tile in a corner does its sides at the same time.
  for_offsets<1>({box.low.with(axis, 0), box.high.with(axis, 0)}, THREADS / 4 * (2 * axis % 3), [&](Index row) INLINED {
    if (!Box(Side::ROWS).contains((corner + row).with(axis, 0))) return;
    const auto point = [&](int index) -> auto& { return held<K>(row.with(axis, index - corner[axis])); };
    fill<Side>(arguments, u, corner + row, [&]<int INDEX> { return point(INDEX); }, [&]<int INDEX>(auto value) {
      if (INDEX >= low && INDEX <= high) point(INDEX) = value;
    });
  });
  return true;
}

// Whether the ghosts on a side are made from those of an earlier axis, as a corner is.
template <int K, int SIDE>
constexpr bool follows() {
  constexpr Box rows = Wall<K, SIDE>::ROWS, cells = DOMAIN<Held<K>::STAGE>;
  return (SIDE >= 2 && (rows.low.x < cells.low.x || rows.high.x > cells.high.x)) || (SIDE >= 4 && (rows.low.y < cells.low.y || rows.high.y > cells.high.y));
}

template <int STAGE>
INLINE void fill_walls(const Arguments& arguments, const Uniforms& u) {
  bool has_filled = false;
  each<6 * HELD>([&]<int N> INLINED {
    constexpr int k = N % HELD, side = N / HELD;
    if constexpr (Held<k>::STAGE == STAGE && Wall<k, side>::EXISTS) {
      if (follows<k, side>() && has_filled) __syncthreads();
      has_filled |= fill_side<k, side>(arguments, u);
    }
  });
  if (has_filled) __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Arguments arguments) {
  if (!is_due(arguments)) return;
  each<HELD>([&]<int K> {
    using Value = Held<K>;
    if constexpr (Value::STAGE < 0)
      for_points<32>(arguments, Value::EXTENT, Value::LOADED, [&](Index at, Index within) {
        start_copy(&held<K>(within), Value::From::at(arguments, at));
      });
  });
  group_copies();
  const Uniforms u = uniforms(arguments);
  finish_copies<0>();

  bool all_finite = true;
  each<STAGES>([&]<int N> INLINED {
    __syncthreads();
    if constexpr (N > 0) fill_walls<N - 1>(arguments, u);
    for_points<UNROLL>(arguments, EXTENT<N>, DOMAIN<N>, [&](Index at, Index within) INLINED {
      TilePoint point = {{arguments, at}, within};
      stage(Number<N>(), u, point);
      all_finite &= point.all_finite;
    });
  });
  raise_alarm<WATCH>(arguments, all_finite);
}
