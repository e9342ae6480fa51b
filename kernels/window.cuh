// The registers of a rolling kernel. `rolling.cu` has the picture.

// Adjacent elements, of which up to 16 bytes move in one instruction.
template <class T, int COUNT = WIDE>
struct alignas(least(sizeof(T) * (COUNT & -COUNT), 16)) Pack {
  T cells[COUNT];
};

INLINE constexpr int along(Index index) { return index[ALONG]; }
INLINE constexpr int across(Index index) { return DEEP ? index.y : 0; }
INLINE constexpr Index moved(int x, int rows, int planes) {
  return Index{x, DEEP ? rows : 0, 0}.with(ALONG, planes);
}

// Heavy bodies are short of registers, so a flat kernel works out each address anew, and leaves in shared memory what it
// reads at one point only. It fetches when it is done with that.
constexpr bool FRUGAL = !LIGHT && !DEEP;

INLINE int lane() { return threadIdx.x % 32; }
INLINE int warp() { return threadIdx.x / 32; }

// Where a thread is.
struct Place {
  const Arguments& arguments;
  Box tile;     // What the block stores; in a flat kernel, the warp.
  Index first;  // The first point of the first thread's patch, along x and y.
  Index patch;  // The first point of this thread's, in the plane of the result.
};

// Which rows of a thread's patch are in a box. Only the plane changes as it rolls, so a step tests that alone.
struct Rows {
  u32 bits;
  int low, high;

  static INLINE Rows of(Index patch, Box box) {
    u32 bits = 0;
    each<TALL>([&]<int ROW> {
      bits |= box.contains((patch + moved(0, ROW, 0)).with(ALONG, along(box.low))) << ROW;
    });
    return {FRUGAL ? bits : opaque(bits), along(box.low), along(box.high)};
  }

  INLINE u32 in(int plane) const { return plane >= low && plane <= high ? bits : 0; }
};

// A thread's part of one held value.
template <int K, class Value = Held<K>, class T = typename Value::Type>
struct Window {
  static constexpr int SPAN = Value::LEFT + WIDE + Value::RIGHT;
  static constexpr int PART = alignof(Pack<T>) / sizeof(T), PARTS = WIDE / PART;
  static constexpr bool IS_LEFT_THERE = FRUGAL && Value::STAGE < 0 && Value::DEPTH == 1 && SPAN == WIDE;
  T cells[Value::DEPTH][TALL][SPAN];  // By age. The margins come from other lanes.
  const T* next;                      // Of a field: its next plane to fetch, and the rows of that to load.
  Rows loaded;

  INLINE T& cell(int age, int row, int x) { return cells[age][row][Value::LEFT + x]; }

  // Where a field's next planes arrive. A kernel that only STREAMS has registers to spare, and they are the faster way.
  // Any other gives each thread slots of its own in shared memory.
  Pack<T, PART> spare[AHEAD][TALL][PARTS];
  INLINE Pack<T, PART>& arriving(int slot, int row, int part) {
    auto* own = reinterpret_cast<Pack<T, PART>*>(shared_memory() + Value::ARRIVING_AT);
    own += slot * TALL * PARTS * THREADS + threadIdx.x;
    return STREAMS ? spare[slot][row][part] : own[(row * PARTS + part) * THREADS];
  }

  // Finds what to load when the result is in `plane`.
  INLINE void aim(const Place& place, int plane) {
    if constexpr (Value::STAGE < 0) {
      // Ghosts may be made from further away than the stages read.
      constexpr int slack = HAS_SIDES ? CLOSURE : 0;
      const Index at = place.patch.with(ALONG, plane + Value::LEAD);
      const Box needed = place.tile.grown(Value::EXTENT).grown({moved(-slack, -slack, 0), moved(slack, slack, 0)});
      const Box there = {Box(Value::LOADED).nearest(needed.low), Box(Value::LOADED).nearest(needed.high)};
      const int wrap = at.x < 0 ? Value::WRAP : at.x >= Value::WRAP ? -Value::WRAP : 0;
      loaded = Rows::of(at, there.grown({{1 - WIDE, 0, 0}, {}}));
      next = Value::From::at(place.arguments, at + Index{wrap, 0, 0});
    }
  }

  // If this is a field, starts to load what it will need when the result is in `plane`.
  INLINE void fetch(const Place& place, int plane, int slot) {
    if constexpr (Value::STAGE < 0) {
      if constexpr (FRUGAL) aim(place, plane);
      const u32 rows = loaded.in(plane + Value::LEAD);
      each<TALL>([&]<int ROW> INLINED {
        const auto* parts = reinterpret_cast<const Pack<T, PART>*>(next + Value::From::distance(moved(0, ROW, 0)));
        if (rows >> ROW & 1) each<PARTS>([&]<int N> {
          if constexpr (STREAMS) arriving(slot, ROW, N) = parts[N];
          else start_copy(&arriving(slot, ROW, N), parts + N);
        });
      });
      next += Value::From::distance(moved(0, 0, 1));
    }
  }

  // Makes every plane a step older. A field takes in its next one.
  INLINE void move_on(int slot) {
    each<Value::DEPTH - 1>([&]<int N> INLINED {
      constexpr int age = Value::DEPTH - 1 - N;
      each<TALL * SPAN>([&]<int I> { cells[age][I / SPAN][I % SPAN] = cells[age - 1][I / SPAN][I % SPAN]; });
    });
    if constexpr (Value::STAGE < 0 && !IS_LEFT_THERE) {
      each<TALL * PARTS>([&]<int I> INLINED {
        const Pack<T, PART> part = arriving(slot, I / PARTS, I % PARTS);
        each<PART>([&]<int X> { cell(0, I / PARTS, I % PARTS * PART + X) = part.cells[X]; });
      });
    }
  }

  // Fills the margins of the youngest plane that is read along x. They stay with it as it ages.
  INLINE void shuffle() {
    each<TALL>([&]<int ROW> INLINED {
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

  // The pack at an offset from the thread's first, in the ring of planes in shared memory. Those have only the rows at
  // the edges of each patch.
  template <int PACKS, int ROW>
  static INLINE Pack<T>& published(u32 step) {
    constexpr int left = parts_of(Value::LEFT, WIDE), width = left + 32 + parts_of(Value::RIGHT, WIDE);
    constexpr int edges = least(TALL, Value::BELOW + Value::ABOVE);
    constexpr int height = Value::BELOW + WARPS * edges + Value::ABOVE;
    constexpr int warps = (ROW + 64 * TALL) / TALL - 64, own = ROW - warps * TALL;
    constexpr int row = Value::BELOW + warps * edges + (own < Value::ABOVE ? own : own - (TALL - edges));
    auto* first = reinterpret_cast<Pack<T>*>(shared_memory() + Value::SHARED_AT);
    first += (step % Value::SLOTS * height + warp() * edges) * width + lane();
    return first[row * width + left + PACKS];
  }

  // Shows the other warps the rows that they read.
  INLINE void publish(u32 step) {
    each<TALL>([&]<int ROW> INLINED {
      if constexpr (ROW < Value::ABOVE || ROW >= TALL - Value::BELOW) {
        Pack<T> pack;
        each<WIDE>([&]<int X> { pack.cells[X] = cells[Value::PUBLISH_AGE][ROW][Value::LEFT + X]; });
        published<0, ROW>(step) = pack;
      }
    });
  }

  template <int AGE, int X, int ROW>
  INLINE T read(u32 step, int slot) {
    if constexpr (IS_LEFT_THERE) {
      return arriving(slot, ROW, X / PART).cells[X % PART];
    } else if constexpr (ROW >= 0 && ROW < TALL) {
      return cells[AGE][ROW][Value::LEFT + X];
    } else {
      constexpr int packs = (X + 32 * WIDE) / WIDE - 32;
      const Pack<T> pack = published<packs, ROW>(step + Value::SLOTS - (AGE - Value::PUBLISH_AGE));
      return pack.cells[X - packs * WIDE];
    }
  }
};
