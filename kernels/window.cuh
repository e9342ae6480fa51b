// The registers of a rolling kernel. `rolling.cu` has the picture.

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

// Where a thread is.
struct Place {
  const Arguments& arguments;
  Box tile;     // What the block stores; in two dimensions, the warp.
  Index first;  // The first point of the first thread's patch, along x and y.
  Index patch;  // The first point of this thread's, in the plane of the result.
};

// A thread's part of one held value.
template <int K, class Value = Held<K>, class T = typename Value::Type>
struct Window {
  static constexpr int SPAN = Value::LEFT + WIDE + Value::RIGHT;
  T cells[Value::DEPTH][TALL][SPAN];  // By age. The margins come from other lanes.
  Pack<T> ahead[AHEAD][TALL];         // Loads that are under way.

  INLINE T& cell(int age, int row, int x) { return cells[age][row][Value::LEFT + x]; }

  // If this is a field, starts to load what it will need when the result is at `patch`.
  template <int SLOT>
  INLINE void fetch(const Place& place, Index patch) {
    if constexpr (Value::STAGE < 0) {
      // Ghosts may be made from further away than the stages read.
      constexpr int slack = HAS_SIDES ? 8 : 0;
      const Index at = patch + moved(0, 0, Value::LEAD);
      const Box needed = place.tile.grown(Value::EXTENT).grown({moved(-slack, -slack, 0), moved(slack, slack, 0)});
      const Box packs = Box{Box(Value::LOADED).nearest(needed.low), Box(Value::LOADED).nearest(needed.high)}.grown({{1 - WIDE, 0, 0}, {}});
      const int wrap = at.x < 0 ? Value::WRAP : at.x >= Value::WRAP ? -Value::WRAP : 0;
      const T* first = Value::From::at(place.arguments, at + Index{wrap, 0, 0});
      each<TALL>([&]<int ROW> {
        constexpr Index down = moved(0, ROW, 0);
        if (packs.contains(at + down)) ahead[SLOT][ROW] = *reinterpret_cast<const Pack<T>*>(first + Value::From::distance(down));
      });
    }
  }

  // Makes every plane a step older. A field takes in its next one and starts on another.
  template <int SLOT>
  INLINE void move_on(const Place& place) {
    each<Value::DEPTH - 1>([&]<int N> {
      constexpr int age = Value::DEPTH - 1 - N;
      each<TALL * SPAN>([&]<int I> { cells[age][I / SPAN][I % SPAN] = cells[age - 1][I / SPAN][I % SPAN]; });
    });
    if constexpr (Value::STAGE < 0) {
      each<TALL * WIDE>([&]<int I> { cells[0][I / WIDE][Value::LEFT + I % WIDE] = ahead[SLOT][I / WIDE].cells[I % WIDE]; });
      fetch<SLOT>(place, place.patch + moved(0, 0, AHEAD));
    }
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
