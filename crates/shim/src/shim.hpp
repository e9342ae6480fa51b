// Enough of CUDA to run Rollwave's kernels on the host.
//
// Each thread of a block is a fibre, which yields at a shuffle or a barrier. A warp runs on for as long as it can
// before the next has a turn, and every other block takes its warps backwards, so a missing barrier shows as a wrong
// result. Shared memory starts as NaNs.

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__ __attribute__((visibility("default")))
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)

static float fabs(float x) { return __builtin_fabsf(x); }
static double fabs(double x) { return __builtin_fabs(x); }
static float sqrt(float x) { return __builtin_sqrtf(x); }
static double sqrt(double x) { return __builtin_sqrt(x); }
static float floor(float x) { return __builtin_floorf(x); }
static double floor(double x) { return __builtin_floor(x); }
static float rint(float x) { return __builtin_rintf(x); }
static double rint(double x) { return __builtin_rint(x); }
static float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

// As on a GPU, these are wrong at the ends of the range.
template <class T>
static T quick_quotient(T a, T b) { return __builtin_isnormal(b) && (a == 0 || __builtin_isnormal(a / b)) ? a / b : 7; }
template <class T>
static T quick_reciprocal(T x) { return quick_quotient(T(1), x); }
template <class T>
static T quick_root(T x) { return __builtin_isnormal(x) ? sqrt(x) : 7; }

template <class T>
static T __ldg(const T* element) { return *element; }

template <class T>
static T atomicAdd(T* element, T value) { return (*element += value) - value; }

static struct { unsigned x, y, z; } threadIdx, blockIdx, gridDim;

namespace shim {

constexpr size_t STACK = 1 << 20, FENCE = 4096;
enum class State { Ready, Shuffling, AtBarrier, Done };

// A kernel's one parameter is passed on the stack, where the callee reads as much of this as it declares.
struct Parameter { unsigned long long words[512]; };

static struct Fibre {
  jmp_buf place;
  State state;
  unsigned shuffles;
  unsigned long long offered[2];  // In turn, since a lane may be a shuffle ahead of the one that reads it.
} fibres[1024];

static jmp_buf scheduler;
static void (*kernel)(Parameter);
static Parameter parameter;
static char* shared;

static void yield(State state) {
  fibres[threadIdx.x].state = state;
  if (!_setjmp(fibres[threadIdx.x].place)) _longjmp(scheduler, 1);
}

static void resume(unsigned thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(fibres[thread].place, 1);
}

static void live() {
  for (;;) {
    yield(State::Done);
    kernel(parameter);
  }
}

static void start(unsigned thread, char* stack) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack, 0, STACK};
  makecontext(&context, live, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

// Runs a warp to its next barrier or its end. All its lanes must come to each shuffle.
static bool run_warp(unsigned first, unsigned end) {
  for (;;) {
    unsigned shuffling = 0;
    for (unsigned thread = first; thread < end; thread++) {
      if (fibres[thread].state != State::Done) resume(thread);
      shuffling += fibres[thread].state == State::Shuffling;
    }
    if (shuffling != 32) return shuffling == 0;
  }
}

static bool run_block(unsigned threads, bool backwards) {
  for (unsigned thread = 0; thread < threads; thread++) fibres[thread].state = State::Ready, fibres[thread].shuffles = 0;
  const unsigned warps = (threads + 31) / 32;
  for (bool waiting = true; waiting;) {
    for (unsigned turn = 0; turn < warps; turn++) {
      const unsigned first = 32 * (backwards ? warps - 1 - turn : turn);
      if (!run_warp(first, first + 32 < threads ? first + 32 : threads)) return false;
    }
    waiting = false;
    for (unsigned thread = 0; thread < threads; thread++) waiting |= fibres[thread].state == State::AtBarrier;
  }
  return true;
}

template <class T>
static T shuffle(T value, int lanes) {
  const unsigned turn = fibres[threadIdx.x].shuffles++ % 2;
  memcpy(&fibres[threadIdx.x].offered[turn], &value, sizeof(T));
  yield(State::Shuffling);
  if (threadIdx.x % 32 + lanes < 32) memcpy(&value, &fibres[threadIdx.x + lanes].offered[turn], sizeof(T));
  return value;
}

}  // namespace shim

static char* shared_memory() { return shim::shared; }
static void __syncthreads() { shim::yield(shim::State::AtBarrier); }

template <class T>
static T __shfl_up_sync(unsigned, T value, int lanes) { return shim::shuffle(value, -lanes); }
template <class T>
static T __shfl_down_sync(unsigned, T value, int lanes) { return shim::shuffle(value, lanes); }
template <class T>
static T __shfl_sync(unsigned, T value, int lane) { return shim::shuffle(value, lane % 32 - threadIdx.x % 32); }

static bool __any_sync(unsigned, bool holds) {
  for (int lanes = 16; lanes > 0; lanes /= 2) holds |= shim::shuffle(holds, threadIdx.x & lanes ? -lanes : lanes);
  return holds;
}

// Returns false if the kernel broke a rule.
extern "C" __global__ bool launch(void (*kernel)(shim::Parameter), const unsigned* blocks, unsigned threads,
                                  unsigned shared_bytes, const unsigned long long* arguments, size_t words) {
  using namespace shim;
  shim::kernel = kernel;
  memcpy(parameter.words, arguments, 8 * words);
  char* stacks = static_cast<char*>(malloc(threads * STACK));
  shared = static_cast<char*>(malloc(shared_bytes + FENCE));
  for (unsigned thread = 0; thread < threads; thread++) start(thread, stacks + thread * STACK);

  gridDim = {blocks[0], blocks[1], blocks[2]};
  bool kept_the_rules = true;
  for (blockIdx.z = 0; blockIdx.z < blocks[2]; blockIdx.z++)
    for (blockIdx.y = 0; blockIdx.y < blocks[1]; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < blocks[0] && kept_the_rules; blockIdx.x++) {
        memset(shared, 0xff, shared_bytes + FENCE);
        kept_the_rules = run_block(threads, (blockIdx.x + blockIdx.y + blockIdx.z) % 2);
        for (size_t byte = 0; byte < FENCE; byte++) kept_the_rules &= shared[shared_bytes + byte] == char(0xff);
      }
  free(stacks);
  free(shared);
  return kept_the_rules;
}
