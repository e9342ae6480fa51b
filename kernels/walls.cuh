// Ghosts that a rolling kernel makes in registers, by the same expressions as an ordinary fill, and never stores.
//
//   across x     the lanes beyond the wall get theirs by shuffles from the lanes before it
//   across y     the warp at the wall makes the rows beyond it, straight into shared memory
//   along        the planes beyond the wall take their turn in the window, like any other
//
// Wall<K, SIDE> has the ghosts from FIRST to LAST. Its body reads points by `own` and gives each `ghost`.

template <class Own, class Ghost>
struct WallPoint : GlobalPoint<Arguments> {
  Own read;
  Ghost write;

  template <int INDEX>
  INLINE auto own() const { return read.template operator()<INDEX>(); }

  template <int INDEX>
  INLINE void ghost(auto value) const { write.template operator()<INDEX>(value); }
};

template <class Side, class Own, class Ghost>
INLINE void fill(const Place& place, const Uniforms& u, Index at, Own own, Ghost ghost) {
  Side::fill(u, WallPoint<Own, Ghost>{{place.arguments, Box(Side::ROWS).nearest(at)}, own, ghost});
}

template <int K, class Side>
INLINE void fill_across_x(Window<K>& window, const Place& place, const Uniforms& u) {
  const int strip = place.first.x;
  if (Side::FIRST >= strip + 32 * WIDE || Side::LAST < strip) return;
  each<TALL>([&]<int ROW> {
    const auto own = [&]<int X> { return __shfl_sync(~0u, window.cell(0, ROW, X % WIDE), (X - strip) / WIDE); };
    fill<Side>(place, u, place.patch + moved(0, ROW, Held<K>::LEAD), own, [&]<int X>(auto value) {
      constexpr int within = (X % WIDE + WIDE) % WIDE;
      if (place.patch.x + within == X) window.cell(0, ROW, within) = value;
    });
  });
}

// The ghosts before the first plane are all made when the last that they need comes in. Each of those after the last
// plane is made in its own turn.
template <int K, class Side>
INLINE void fill_along(Window<K>& window, const Place& place, const Uniforms& u) {
  constexpr bool low = Side::FIRST < 0;
  each<low ? 1 : Side::LAST - Side::FIRST + 1>([&]<int N> INLINED {
    constexpr int newest = low ? Side::LAST_INSIDE : Side::FIRST + N;
    if (along(place.patch) + Held<K>::LEAD != newest) return;
    each<TALL * WIDE>([&]<int I> {
      const auto own = [&]<int PLANE> { return window.cell(newest - PLANE, I / WIDE, I % WIDE); };
      fill<Side>(place, u, place.patch + moved(I % WIDE, I / WIDE, 0), own, [&]<int PLANE>(auto value) {
        if constexpr (low || PLANE == newest) window.cell(newest - PLANE, I / WIDE, I % WIDE) = value;
      });
    });
  });
}

template <int K, class Side>
INLINE void publish_across_y(Window<K>& window, const Place& place, const Uniforms& u, u32 step) {
  constexpr int first_row = Side::FIRST < 0 ? 0 : Side::FIRST - TALL, age = Held<K>::PUBLISH_AGE;
  if (place.patch.y != first_row) return;
  Pack<typename Held<K>::Type> rows[Side::LAST - Side::FIRST + 1];
  each<WIDE>([&]<int X> {
    const auto own = [&]<int Y> { return window.cell(age, Y - first_row, X); };
    const Index at = place.patch + moved(X, 0, Held<K>::LEAD - age);
    fill<Side>(place, u, at, own, [&]<int Y>(auto value) { rows[Y - Side::FIRST].cells[X] = value; });
  });
  each<Side::LAST - Side::FIRST + 1>([&]<int N> {
    constexpr int row = Side::FIRST + N - first_row;
    if constexpr (row >= -Held<K>::BELOW && row < TALL + Held<K>::ABOVE) window.published(step, 0, row) = rows[N];
  });
}

// Calls `body<Side>()` for the walls of held value K across an axis.
template <int K, int AXIS>
INLINE void each_wall(auto body) {
  each<2>([&]<int END> INLINED {
    if constexpr (Wall<K, 2 * AXIS + END>::EXISTS) body.template operator()<Wall<K, 2 * AXIS + END>>();
  });
}

// The walls that a step may meet: none, those beside the roll, or those at its ends as well.
enum class Near { Nothing, Sides, Ends };

// Finishes the newest plane of held value K.
template <int K, Near NEAR>
INLINE void complete(Window<K>& window, const Place& place, const Uniforms& u) {
  if constexpr (NEAR >= Near::Sides) each_wall<K, 0>([&]<class Side> INLINED { fill_across_x<K, Side>(window, place, u); });
  if constexpr (NEAR == Near::Ends) each_wall<K, DEEP ? 2 : 1>([&]<class Side> INLINED { fill_along<K, Side>(window, place, u); });
  window.shuffle();
}

template <int K, Near NEAR>
INLINE void publish(Window<K>& window, const Place& place, const Uniforms& u, u32 step) {
  window.publish(step);
  if constexpr (NEAR >= Near::Sides && DEEP && Held<K>::SLOTS > 0)
    each_wall<K, 1>([&]<class Side> INLINED { publish_across_y<K, Side>(window, place, u, step); });
}
