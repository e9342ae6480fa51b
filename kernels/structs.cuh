// An array of structs, of which a block has one for each thread. A warp that read one member of each would use a part of every
// cache line, so the block moves its whole run through shared memory. There an odd pitch puts the structs in different banks.
//
//     global   x0 y0 x1 y1 x2 y2             shared   x0 y0 .  x1 y1 .  x2 y2 .

template <class Whole, u32 STRUCTS, u32 MEMBERS>
struct Structs {
  using Type = typename Whole::Type;

  static INLINE Type* in_tile(u32 element) {
    return reinterpret_cast<Type*>(shared_memory()) + element / MEMBERS * (MEMBERS | 1) + element % MEMBERS;
  }

  static INLINE int first(const auto& arguments) { return arguments.tile_corner({STRUCTS, 1, 1}).x * MEMBERS; }

  static INLINE Type* at(const auto& arguments, Index point) { return in_tile(point.x - first(arguments)); }

  static INLINE Type gather(const auto& arguments, u32 x, u32, u32) { return *at(arguments, {int(x)}); }

  // Has the block call `copy(element, its place in the tile)` for all of its run.
  static INLINE void move(const auto& arguments, auto copy) {
    const u32 left = (arguments.region.high.x + 1) * MEMBERS - first(arguments);
#pragma unroll
    for (u32 element = threadIdx.x, turn = 0; turn < MEMBERS; element += STRUCTS, turn++)
      if (element < left) copy(Whole::at(arguments, {int(first(arguments) + element)}), in_tile(element));
  }
};
