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

// Adjacent elements that move in one instruction.
template <class T>
struct alignas(sizeof(T) * WIDE < 16 ? sizeof(T) * WIDE : 16) Pack {
  T cells[WIDE];
};

INLINE constexpr int along(Index index) { return DEEP ? index.z : index.y; }
INLINE constexpr int across(Index index) { return DEEP ? index.y : 0; }
INLINE constexpr Index moved(int x, int rows, int planes) { return DEEP ? Index{x, rows, planes} : Index{x, planes, 0}; }

INLINE int lane() { return threadIdx.x % 32; }
INLINE int warp() { return threadIdx.x / 32; }

// The end of a field's row, where ghosts are made from the points that the warp holds, and are never stored.
template <class T>
struct RowEnd : GlobalPoint<Arguments> {
  T* cells;
  int strip;  // The x of the first lane's first point.

  template <int X>
  INLINE T own() const { return __shfl_sync(~0u, cells[X % WIDE], (X - strip) / WIDE); }

  template <int X>
  INLINE void ghost(T value) {
    constexpr int within = (X % WIDE + WIDE) % WIDE;
    if (strip + lane() * WIDE + within == X) cells[within] = value;
  }
};

// A thread's part of one held value.
template <int K, class Value = Held<K>, class T = typename Value::Type>
struct Window {
  static constexpr int SPAN = Value::LEFT + WIDE + Value::RIGHT;
  T cells[Value::DEPTH][TALL][SPAN];  // By age. The margins come from other lanes.
  Pack<T> ahead[AHEAD][TALL];         // Loads that are under way.

  // If this is a field, starts to load what it will need when the result is at `patch`.
  template <int SLOT>
  INLINE void fetch(const Arguments& arguments, const Box& tile, Index patch) {
    if constexpr (Value::STAGE < 0) {
      const Index at = patch + moved(0, 0, Value::LEAD);
      Box needed = tile.grown(Value::EXTENT);
      // A fill may read further along the row than the stages do, and takes the place of the ghosts in memory.
      const Box row = arguments.region.grown(Value::EXTENT);
      if (Value::FILLS_LOW || Value::FILLS_HIGH) {
        needed.low.x = Value::FILLS_LOW ? 0 : least(row.low.x, 0);
        needed.high.x = Value::FILLS_HIGH ? Value::POINTS - 1 : most(row.high.x, Value::POINTS - 1);
      }
      needed.low.x -= WIDE - 1;
      const int wrap = !Value::WRAPS ? 0 : at.x < 0 ? Value::POINTS : at.x >= Value::POINTS ? -Value::POINTS : 0;
      const T* first = Value::From::at(arguments, at + Index{wrap, 0, 0});
      each<TALL>([&]<int ROW> {
        constexpr Index down = moved(0, ROW, 0);
        if (needed.contains(at + down)) ahead[SLOT][ROW] = *reinterpret_cast<const Pack<T>*>(first + Value::From::distance(down));
      });
    }
  }

  // Makes every plane a step older. A field takes in its next one and starts on another. A stage's value waits for its stage.
  template <int SLOT>
  INLINE void move_on(const Arguments& arguments, const Uniforms& u, const Box& tile, Index patch) {
    each<Value::DEPTH - 1>([&]<int N> {
      constexpr int age = Value::DEPTH - 1 - N;
      each<TALL * SPAN>([&]<int I> { cells[age][I / SPAN][I % SPAN] = cells[age - 1][I / SPAN][I % SPAN]; });
    });
    if constexpr (Value::STAGE < 0) {
      each<TALL * WIDE>([&]<int I> { cells[0][I / WIDE][Value::LEFT + I % WIDE] = ahead[SLOT][I / WIDE].cells[I % WIDE]; });
      fetch<SLOT>(arguments, tile, patch + moved(0, 0, AHEAD));
      fill_ends(arguments, u, patch);
      shuffle();
    }
  }

  INLINE void fill_ends(const Arguments& arguments, const Uniforms& u, Index patch) {
    const int strip = arguments.tile_corner(TILE).x - HALO_X;
    const auto for_rows = [&](auto fill) {
      each<TALL>([&]<int ROW> {
        const Index row = Box(FILLED_ROWS).nearest(patch + moved(0, ROW, Value::LEAD));
        fill(RowEnd<T>{{arguments, row}, &cells[0][ROW][Value::LEFT], strip});
      });
    };
    if constexpr (Value::FILLS_LOW)
      if (strip < 0) for_rows([&](auto end) { Value::fill_low(u, end); });
    if constexpr (Value::FILLS_HIGH)
      if (strip + 32 * WIDE > Value::POINTS) for_rows([&](auto end) { Value::fill_high(u, end); });
  }

  // Fills the margins of the youngest plane that is read along x. They stay with it as it ages.
  INLINE void shuffle() {
    each<TALL>([&]<int ROW> {
      T* own = &cells[Value::SHUFFLE_AGE][ROW][Value::LEFT];
      each<Value::LEFT>([&]<int N> {
        constexpr int x = -1 - N, lanes = (WIDE - 1 - x) / WIDE;
        own[x] = __shfl_up_sync(~0u, own[x + lanes * WIDE], lanes);
      });
      each<Value::RIGHT>([&]<int N> {
        constexpr int x = WIDE + N;
        own[x] = __shfl_down_sync(~0u, own[x % WIDE], x / WIDE);
      });
    });
  }

  // The pack at an offset from the thread's first, in the ring of planes in shared memory.
  static INLINE Pack<T>& published(u32 step, int packs, int rows) {
    constexpr int left = (Value::LEFT + WIDE - 1) / WIDE, width = left + 32 + (Value::RIGHT + WIDE - 1) / WIDE;
    constexpr int height = Value::BELOW + WARPS * TALL + Value::ABOVE;
    const int row = step % Value::SLOTS * height + Value::BELOW + warp() * TALL + rows;
    return reinterpret_cast<Pack<T>*>(shared_memory() + Value::SHARED_AT)[row * width + left + lane() + packs];
  }

  // Shows the other warps the rows that they read.
  INLINE void publish(u32 step) {
    each<TALL>([&]<int ROW> {
      if constexpr (ROW < Value::ABOVE || ROW >= TALL - Value::BELOW) {
        Pack<T> pack;
        each<WIDE>([&]<int X> { pack.cells[X] = cells[Value::PUBLISH_AGE][ROW][Value::LEFT + X]; });
        published(step, 0, ROW) = pack;
      }
    });
  }

  template <int AGE, int X, int ROW>
  INLINE T read(u32 step) const {
    if constexpr (ROW >= 0 && ROW < TALL) {
      return cells[AGE][ROW][Value::LEFT + X];
    } else {
      constexpr int packs = (X + 32 * WIDE) / WIDE - 32;
      const Pack<T> pack = published(step + Value::SLOTS - (AGE - Value::PUBLISH_AGE), packs, ROW);
      return pack.cells[X - packs * WIDE];
    }
  }
};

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

template <int STAGE>
INLINE void compute(const Arguments& arguments, const Uniforms& u, Thread& thread, Index patch) {
  // What is not held is loaded as it is needed, and a point in the halo must not stray outside the field for it.
  const Box valid = arguments.region.grown(EXTENT<STAGE>);
  each<TALL * WIDE>([&]<int N> {
    constexpr int x = N % WIDE, row = N / WIDE;
    PatchPoint<STAGE, x, row> point = {{arguments, valid.nearest(patch + moved(x, row, LEAD<STAGE>))}, thread};
    stage(Number<STAGE>(), u, point);
  });
  each<HELD>([&]<int K> {
    if constexpr (Held<K>::STAGE == STAGE) thread.window<K>().shuffle();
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

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) run(const __grid_constant__ Arguments arguments) {
  if (!is_due(arguments)) return;
  Index corner = arguments.tile_corner(TILE);
  Box tile = arguments.tile(TILE);
  if constexpr (!DEEP) {
    constexpr int strip = TILE.x / WARPS;
    corner.x += warp() * strip;
    tile.low.x = most(tile.low.x, corner.x);
    tile.high.x = least(tile.high.x, corner.x + strip - 1);
    if (tile.low.x > tile.high.x) return;
  }
  Index patch = corner + moved(lane() * WIDE - HALO_X, warp() * TALL - HALO_Y, -WARM_UP);

  Thread thread = {};
  each<AHEAD>([&]<int SLOT> {
    each<HELD>([&]<int K> { thread.window<K>().template fetch<SLOT>(arguments, tile, patch + moved(0, 0, SLOT)); });
  });
  const Uniforms u = uniforms(arguments);

  bool all_finite = true;
  while (along(patch) <= along(tile.high)) {
    // Unrolling turns the planes' growing older into a mere renaming of registers.
    each<UNROLL>([&]<int TURN> {
      each<HELD>([&]<int K> {
        thread.window<K>().template move_on<TURN % AHEAD>(arguments, u, tile, patch);
        thread.window<K>().publish(thread.step);
      });
      if constexpr (DEEP) __syncthreads();

      each<STAGES>([&]<int STAGE> {
        const bool is_needed = along(patch) + LEAD<STAGE> >= along(tile.low) + along(Box(EXTENT<STAGE>).low);
        if (LIGHT || is_needed) compute<STAGE>(arguments, u, thread, patch);
      });
      each<TARGETS>([&]<int N> { all_finite &= store(arguments, tile, thread.result<N>(), patch); });
      patch = patch + moved(0, 0, 1);
      thread.step++;
    });
  }
  raise_alarm<WATCH>(arguments, all_finite);
}
