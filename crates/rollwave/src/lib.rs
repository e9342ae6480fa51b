//! A finite-difference stencil framework: write an equation once, run it on a GPU or a CPU with the same bits.
