//! One grid on several ranks.
//!
//! Each rank has a box of the cells, its [`Share`], and counts its indices from the corner of that. It owns those points,
//! and the ghosts beyond any wall that it touches. The [`Divider`] makes a routine into what one rank does of it: each
//! operation on the points that the rank owns, after a [`Trade`] that brings what it reads of the others'.
//!
//! ```text
//!   g g | # # # # # o o              rank 0       # its own, g ghosts at a wall, o a halo
//!             o o # # # # | g g      rank 1
//! ```

mod cover;
mod divide;
mod fetch;
mod reduce;
mod rewrite;
mod share;
mod solve;
mod trade;

pub use divide::Divider;
pub use share::Share;
pub use trade::Trade;
pub(crate) use trade::{Goods, Partial, Piece};
