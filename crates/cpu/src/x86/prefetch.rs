//! Fetching ahead. A stencil reads so many rows at once that the processor does not do enough of it by itself.

use iced_x86::Code;

use crate::rows::Stream;

/// The hint that brings a row into the first-level cache, and how many bytes ahead.
const NEAR: (Code, i64) = (Code::Prefetcht0_m8, 512);
/// The same for the second level. It is for the short rows of three dimensions.
const FAR: (Code, i64) = (Code::Prefetcht1_m8, 4096);

pub struct Prefetch {
    pub stream: usize,
    /// Of an element.
    pub size: usize,
    pub hint: Code,
    pub bytes: i64,
}

/// For a loop's turn, which reads a piece of one row after another.
pub fn next_rows<'a>(streams: impl Iterator<Item = &'a Stream>) -> Vec<Prefetch> {
    let ahead = |(stream, loaded): (usize, &Stream)| match *loaded {
        Stream::Field { strides: [size @ 1..=8, bytes @ 1..0x4000_0000, _], .. } => {
            Some(Prefetch { stream, size: size as usize, hint: NEAR.0, bytes })
        }
        _ => None,
    };
    streams.enumerate().filter_map(ahead).collect()
}

/// For the `streams` that a stage loads, if it computes so many points along each axis at once.
pub fn choose(streams: &[Stream], at_once: [i64; 3]) -> Vec<Prefetch> {
    let mut prefetches = Vec::new();
    for (stream, loaded) in streams.iter().enumerate() {
        let Stream::Field { buffer, start, strides: strides @ [size, row, plane] } = *loaded else { continue };
        // A row that the stage read on its last turn is in the first level still, and a plane in the second.
        let is_new_row =
            row == 0 || !streams.contains(&Stream::Field { buffer, start: start + at_once[1] * row, strides });
        let is_a_turn_ahead = |other: &Stream| matches!(*other, Stream::Field { buffer: same, start: other, .. } if same == buffer && other > start + at_once[2] * plane - plane / 2);
        let is_new_plane = plane != 0 && !streams.iter().any(is_a_turn_ahead);
        let hints =
            [(NEAR, true), (FAR, is_new_plane)].into_iter().filter(|(_, wanted)| *wanted && is_new_row && size != 0);
        prefetches.extend(hints.map(|((hint, bytes), _)| Prefetch { stream, size: size as usize, hint, bytes }));
    }
    prefetches
}
