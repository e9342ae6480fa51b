// A block rolls along the last axis, with the few planes that the stencil spans in its registers. At each step it drops
// the oldest plane, takes in the next, and computes the one in the middle. In two dimensions a plane is a row.
//
//     lane   0     1     2         31
//          +-----+-----+-----+   +-----+       Each thread owns a patch of WIDE x TALL points in every plane.
//   warp 0 | h h | h h | h h |...| h h |       Neighbours along x come from the next lane, by a shuffle.
//          | h h | # # | # # |   | h h |       Neighbours along y come from the next warp, through shared memory.
//          +-----+-----+-----+   +-----+       Those along the roll are the thread's own.
//   warp 1 | h h | # # | # # |...| h h |
//          | h h | h h | h h |   | h h |       Points in the halo (h) are computed too, and not stored.
//          +-----+-----+-----+   +-----+
//
// Stages work ahead of the result by their LEAD, so a plane of any held value is there by the time that it is read, and
// one barrier a step serves them all. A plane's age is the number of steps since it came in.
// In two dimensions the warps are independent strips, side by side, and there is no barrier.
// Under the temporal strategy the stages are whole steps, and a pass through memory takes several.

template <int N>
struct Result {
  Pack<typename Target<N>::Type> rows[TALL];
};

// One of each Part<0> to Part<COUNT - 1>.
template <template <int> class Part, int COUNT>
struct All : All<Part, COUNT - 1>, Part<COUNT - 1> {};
template <template <int> class Part>
struct All<Part, 0> {};

template <int K>
struct WindowOf : Window<K> {};

struct Thread : All<WindowOf, HELD>, All<Result, TARGETS> {
  u32 step;
  bool all_finite;

  template <int K>
  INLINE Window<K>& window() { return *this; }

  template <int N>
  INLINE Result<N>& result() { return *this; }
};

// One point of a thread's patch, as one stage sees it.
template <int STAGE, int X, int ROW>
struct PatchPoint : GlobalPoint<Arguments> {
  Thread& thread;

  template <int K, int DX, int DY, int DZ>
  INLINE auto read() const {
    constexpr int age = Held<K>::LEAD - LEAD<STAGE> - along({DX, DY, DZ});
    return thread.window<K>().template read<age, X + DX, ROW + across({DX, DY, DZ})>(thread.step);
  }

  template <int K>
  INLINE void share(typename Held<K>::Type value) { thread.window<K>().cells[0][ROW][Held<K>::LEFT + X] = value; }

  template <int N, class To>
  INLINE void store(typename To::Type value) { thread.result<N>().rows[ROW].cells[X] = value; }
};

template <int STAGE, Near NEAR>
INLINE void compute(const Place& place, const Uniforms& u, Thread& thread) {
  const bool is_needed = along(place.patch) + LEAD<STAGE> >= along(place.tile.low) + along(Box(EXTENT<STAGE>).low);
  if (!LIGHT && !is_needed) return;
  each<TALL * WIDE>([&]<int N> INLINED {
    constexpr int x = N % WIDE, row = N / WIDE;
    // What is not held is loaded as it is needed, and a point in the halo must not stray outside the field for it.
    const Index at = Box(DOMAIN<STAGE>).nearest(place.patch + moved(x, row, LEAD<STAGE>));
    PatchPoint<STAGE, x, row> point = {{place.arguments, at}, thread};
    stage(Number<STAGE>(), u, point);
  });
  each<HELD>([&]<int K> INLINED {
    if constexpr (Held<K>::STAGE == STAGE) complete<K, NEAR>(thread.window<K>(), place, u);
  });
}

// Stores the part of the patch that is in the tile, and says whether all of that is finite.
template <int N>
INLINE bool store(const Arguments& arguments, const Box& tile, const Result<N>& result, Index patch) {
  using T = typename Target<N>::Type;
  T* first = Target<N>::at(arguments, patch);
  bool all_finite = true;
  each<TALL>([&]<int ROW> {
    constexpr Index down = moved(0, ROW, 0);
    const Pack<T>& pack = result.rows[ROW];
    T* place = first + Target<N>::distance(down);
    if (tile.grown({{}, {1 - WIDE, 0, 0}}).contains(patch + down)) {
      *reinterpret_cast<Pack<T>*>(place) = pack;
      each<WIDE>([&]<int X> { all_finite &= is_finite(pack.cells[X]); });
    } else if constexpr (RAGGED) {
      each<WIDE>([&]<int X> {
        if (!tile.contains(patch + down + Index{X, 0, 0})) return;
        place[X] = pack.cells[X];
        all_finite &= is_finite(pack.cells[X]);
      });
    }
  });
  return all_finite;
}

// Takes some steps. Unrolling them turns the planes' growing older into a mere renaming of registers.
template <int STEPS, Near NEAR>
INLINE void advance(Place& place, const Uniforms& u, Thread& thread) {
  each<STEPS>([&]<int TURN> INLINED {
    each<HELD>([&]<int K> INLINED {
      thread.window<K>().template move_on<TURN % AHEAD>(place);
      if constexpr (Held<K>::STAGE < 0) complete<K, NEAR>(thread.window<K>(), place, u);
      publish<K, NEAR>(thread.window<K>(), place, u, thread.step);
    });
    if constexpr (DEEP) __syncthreads();

    each<STAGES>([&]<int STAGE> INLINED { compute<STAGE, NEAR>(place, u, thread); });
    each<TARGETS>([&]<int N> { thread.all_finite &= store(place.arguments, place.tile, thread.result<N>(), place.patch); });
    place.patch = place.patch + moved(0, 0, 1);
    thread.step++;
  });
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) run(const __grid_constant__ Arguments arguments) {
  if (!is_due(arguments)) return;
  Index corner = arguments.tile_corner(TILE);
  Box tile = arguments.tile(TILE);
  if constexpr (!DEEP && WARPS > 1) {
    constexpr int strip = TILE.x / WARPS;
    corner.x += warp() * strip;
    tile.low.x = most(tile.low.x, corner.x);
    tile.high.x = least(tile.high.x, corner.x + strip - 1);
    if (tile.low.x > tile.high.x) return;
  }
  constexpr Box starts = Box(COVERED).grown({{}, moved(1 - 32 * WIDE, 1 - WARPS * TALL, 0)});
  const Index first = starts.nearest(corner + moved(-HALO_X, -HALO_Y, -WARM_UP));
  Place place = {arguments, tile, first, first + moved(lane() * WIDE, warp() * TALL, 0)};

  Thread thread = {};
  thread.all_finite = true;
  each<AHEAD>([&]<int SLOT> {
    each<HELD>([&]<int K> { thread.window<K>().template fetch<SLOT>(place, place.patch + moved(0, 0, SLOT)); });
  });
  const Uniforms u = uniforms(arguments);

  // Most steps of most blocks are far from every wall, and their loop has no trace of one.
  constexpr Box clear = CLEAR;
  const Box reached = tile.grown(REACH);
  const bool at_side = reached.low.x < clear.low.x || reached.high.x > clear.high.x ||
                       across(reached.low) < across(clear.low) || across(reached.high) > across(clear.high);
  const int last_clear = least(along(tile.high), along(clear.high) - (UNROLL - 1));
  while (along(place.patch) <= along(tile.high)) {
    if (HAS_ENDS && (along(place.patch) < along(clear.low) || along(place.patch) > last_clear)) {
      if constexpr (HAS_ENDS) advance<AHEAD, Near::Ends>(place, u, thread);
    } else if (HAS_SIDES && at_side) {
      if constexpr (HAS_SIDES) do advance<UNROLL, Near::Sides>(place, u, thread); while (along(place.patch) <= last_clear);
    } else {
      do advance<UNROLL, Near::Nothing>(place, u, thread); while (along(place.patch) <= last_clear);
    }
  }
  raise_alarm<WATCH>(arguments, thread.all_finite);
}
