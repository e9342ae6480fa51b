// A block loads a tile and its halo into shared memory, and computes the tile from there.
//
//     h h h h h h h h
//     h h h h h h h h      Every thread loads. The halo (h) is only loaded: it is the edge of the next tile,
//     h h # # # # h h      so tiles overlap and each point (#) is written once.
//     h h # # # # h h
//     h h h h h h h h      A shared stage is computed in the tile and in as much of the halo as later stages read.
//     h h h h h h h h
//
// Under the temporal strategy the stages are whole steps. A tile at a wall makes their ghosts in shared memory,
// one axis after another. That suits small grids, and the two ends that a rolling pass leaves out.

// The offsets from the tile's corner at which something with this extent is needed.
INLINE constexpr Box around_tile(Box extent) { return Box{{}, Index(TILE) - Index{1, 1, 1}}.grown(extent); }

// Held value K, at an offset from the tile's corner. It is given in two parts, of which the compiler knows the second.
template <int K>
INLINE auto& held(Index base, Index by) {
  constexpr Box box = around_tile(Held<K>::EXTENT);
  const auto distance = [&](Index index) { return (index.z * box.size().y + index.y) * box.size().x + index.x; };
  auto* start = reinterpret_cast<typename Held<K>::Type*>(shared_memory() + Held<K>::SHARED_AT);
  return (start + distance(base))[distance(by - box.low)];
}

struct TilePoint : GlobalPoint<Arguments> {
  Index base, up;

  template <int K, int X, int Y, int Z>
  INLINE auto read() const { return held<K>(base, up + Index{X, Y, Z}); }

  template <int K>
  INLINE void share(typename Held<K>::Type value) { held<K>(base, up) = value; }
};

// Said this way, the compiler knows the axes along which it is always 0.
INLINE Index corner_of(const Arguments& arguments) {
  return Box(DOMAIN<STAGES - 1>).nearest(arguments.tile_corner(TILE));
}

// Deals out the offsets that are in `box` to the block's threads, from the `first` on.
template <class Body>
INLINE void for_offsets(Box box, u32 first, Body body) {
  const u32 width = box.size().x, height = box.size().y;
#pragma unroll 1
  for (u32 round = 0; round < box.count(); round += THREADS) {
    const u32 number = round + (threadIdx.x + THREADS - first) % THREADS;
    const u32 row = number / width, plane = box.size().z > 1 ? row / height : 0;
    if (number < box.count()) body(box.low + Index{int(number - row * width), int(row - plane * height), int(plane)});
  }
}

// Deals out the points of the tile, grown by `extent`, that are needed and lie in `domain`. Finding a point costs more
// than a light stencil does, so a thread takes a stack of up to `highest` along the last axis.
template <class Body>
INLINE void for_points(const Arguments& arguments, Box extent, Box domain, int highest, Body body) {
  const Box box = around_tile(extent), grown = arguments.region.grown(extent);
  const Box needed = {domain.nearest(grown.low), domain.nearest(grown.high)};
  const int axis = box.size().z > 1 ? 2 : 1, length = box.size()[axis];
  const int stacks = least(length, most(parts_of(length, highest), THREADS / (box.count() / length)));
  const int height = parts_of(length, stacks);
  const Index corner = corner_of(arguments);
  for_offsets({box.low.with(axis, 0), box.high.with(axis, parts_of(length, height) - 1)}, 0, [&](Index stack) INLINED {
    const Index base = stack.with(axis, box.low[axis] + stack[axis] * height);
    if (!needed.contains((corner + base).with(axis, needed.low[axis]))) return;
    const int low = needed.low[axis] - corner[axis] - base[axis];
    const int high = least(needed.high[axis] - corner[axis], box.high[axis]) - base[axis];
#pragma unroll
    for (int n = 0; n < height; n++) {
      const Index up = Index{}.with(axis, n);
      if (n >= low && n <= high) body(TilePoint{{arguments, corner + base + up}, base, up});
    }
  });
}

// Makes the ghosts that the tile holds of value K on one side, and says whether it holds any.
template <int K, int SIDE, class Side = Wall<K, SIDE>>
INLINE bool fill_side(const Arguments& arguments, const Uniforms& u) {
  constexpr int axis = SIDE / 2;
  constexpr Box box = around_tile(Held<K>::EXTENT);
  const Index corner = corner_of(arguments);
  const int low = corner[axis] + box.low[axis], high = corner[axis] + box.high[axis];
  if (Side::FIRST > high || Side::LAST < low) return false;
  // Each axis starts with other warps, so a tile in a corner does its sides at the same time.
  constexpr int first = axis == 0 ? 0 : axis == 1 ? THREADS / 2 : THREADS / 4;
  for_offsets({box.low.with(axis, 0), box.high.with(axis, 0)}, first, [&](Index row) INLINED {
    if (!Box(Side::ROWS).contains((corner + row).with(axis, 0))) return;
    const auto point = [&](int index) -> auto& {
      return held<K>(row.with(axis, Side::FIRST - corner[axis]), Index{}.with(axis, index - Side::FIRST));
    };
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
  return (SIDE >= 2 && (rows.low.x < cells.low.x || rows.high.x > cells.high.x)) ||
         (SIDE >= 4 && (rows.low.y < cells.low.y || rows.high.y > cells.high.y));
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
      for_points(arguments, Value::EXTENT, Value::LOADED, 32, [&](TilePoint point) INLINED {
        start_copy(&held<K>(point.base, point.up), Value::From::at(arguments, point.at));
      });
  });
  group_copies();
  const Uniforms u = uniforms(arguments);
  finish_copies<0>();

  bool all_finite = true;
  each<STAGES>([&]<int N> INLINED {
    __syncthreads();
    if constexpr (N > 0) fill_walls<N - 1>(arguments, u);
    for_points(arguments, EXTENT<N>, DOMAIN<N>, UNROLL, [&](TilePoint point) INLINED {
      stage(Number<N>(), u, point);
      all_finite &= point.all_finite;
    });
  });
  raise_alarm<WATCH>(arguments, all_finite);
}
