// Ghosts that a rolling kernel makes in registers, by the same expressions as an ordinary fill, and never stores.
//
//   across x     the lanes beyond the wall get theirs by shuffles from the lanes before it
//   across y     the warp at the wall makes the rows beyond it, straight into shared memory
//
// It never comes to a wall along the roll. Those two ends are left to `overlapped.cu`.

// Whether the warp's lanes go beyond the low or the high end of a row.
template <int END>
INLINE bool is_at_x_wall(const Place& place) {
  return END == 0 ? place.first.x < Box(CLEAR).low.x : place.first.x + 32 * WIDE - 1 > Box(CLEAR).high.x;
}

INLINE bool is_at_a_wall(const Place& place) {
  constexpr Box clear = CLEAR;
  const bool is_at_y_wall = DEEP && (place.first.y <= clear.low.y || place.first.y + WARPS * TALL > clear.high.y);
  return is_at_x_wall<0>(place) || is_at_x_wall<1>(place) || is_at_y_wall;
}

template <int K, class Side>
INLINE void fill_across_x(Window<K>& window, const Place& place, const Uniforms& u) {
  constexpr int age = Held<K>::FILL_AGE;
  each<TALL>([&]<int ROW> INLINED {
    const auto own = [&]<int X> {
      return __shfl_sync(~0u, window.cell(age, ROW, X % WIDE), (X - place.first.x) / WIDE);
    };
    fill<Side>(place.arguments, u, place.patch + moved(0, ROW, Held<K>::LEAD - age), own, [&]<int X>(auto value) {
      constexpr int within = (X % WIDE + WIDE) % WIDE;
      if (place.patch.x + within == X) window.cell(age, ROW, within) = value;
    });
  });
}

// Makes the ghosts across x that can be made once STAGE is done, or for -1, as a step starts. Most can wait for the
// next step, so that one branch serves every level.
template <int STAGE>
INLINE void fill_x_walls(auto& thread, const Place& place, const Uniforms& u) {
  each<2>([&]<int END> INLINED {
    if (!is_at_x_wall<END>(place)) return;
    each<HELD>([&]<int K> INLINED {
      if constexpr (Wall<K, END>::EXISTS && (Held<K>::FILL_AGE > 0 ? -1 : Held<K>::STAGE) == STAGE)
        fill_across_x<K, Wall<K, END>>(thread.template window<K>(), place, u);
    });
  });
}

template <int K, class Side, int FIRST_ROW>
INLINE void publish_across_y(Window<K>& window, const Place& place, const Uniforms& u, u32 step) {
  constexpr int age = Held<K>::PUBLISH_AGE;
  Pack<typename Held<K>::Type> rows[Side::LAST - Side::FIRST + 1];
  each<WIDE>([&]<int X> INLINED {
    const auto own = [&]<int Y> { return window.cell(age, Y - FIRST_ROW, X); };
    const Index at = place.patch + moved(X, 0, Held<K>::LEAD - age);
    fill<Side>(place.arguments, u, at, own, [&]<int Y>(auto value) { rows[Y - Side::FIRST].cells[X] = value; });
  });
  each<Side::LAST - Side::FIRST + 1>([&]<int N> {
    constexpr int row = Side::FIRST + N - FIRST_ROW;
    if constexpr (row >= -Held<K>::BELOW && row < TALL + Held<K>::ABOVE)
      window.template published<0, row>(step) = rows[N];
  });
}

INLINE void publish_y_walls(auto& thread, const Place& place, const Uniforms& u) {
  each<2>([&]<int END> INLINED {
    constexpr int first_row = END == 0 ? 0 : Box(CLEAR).high.y + 1 - TALL;
    if (place.patch.y != first_row) return;
    each<HELD>([&]<int K> INLINED {
      if constexpr (Wall<K, 2 + END>::EXISTS && Held<K>::SLOTS > 0)
        publish_across_y<K, Wall<K, 2 + END>, first_row>(thread.template window<K>(), place, u, thread.step);
    });
  });
}
