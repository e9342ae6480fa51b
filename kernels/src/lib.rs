//! Rollwave's hand-written CUDA skeletons.
