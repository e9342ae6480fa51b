// Copies boxes between fields and the messages of the ranks, all in one launch. A row of blocks takes each box.
//
//     o o . . .
//     o o . . .    <-->    o o o o o o
//     o o . . .

struct Spot {
  char* first;
  i64 row, plane;  // In bytes.

  template <class T>
  INLINE T& at(Index point) const { return reinterpret_cast<T*>(first + point.y * row + point.z * plane)[point.x]; }
};

struct Copy {
  Spot from, to;
  Index size;
  int element;
};

struct Copies {
  Copy boxes[BOXES];
};

template <class T>
INLINE void copy(const Copy& box) {
  const i64 count = i64(box.size.x) * box.size.y * box.size.z;
  for (i64 number = i64(blockIdx.x) * THREADS + threadIdx.x; number < count; number += i64(gridDim.x) * THREADS) {
    const u32 row = number / box.size.x;
    const Index point = {int(number - i64(row) * box.size.x), int(row % box.size.y), int(row / box.size.y)};
    box.to.at<T>(point) = box.from.at<T>(point);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const __grid_constant__ Copies copies) {
  const Copy box = copies.boxes[blockIdx.y];
  if (box.element == 4) copy<u32>(box);
  else copy<u64>(box);
}
