//! A series of pictures as a GIF.

use std::io;
use std::path::Path;

use super::open;
use crate::names::numbered;
use crate::plot::failed;

/// The most frames. A longer series is thinned evenly.
const FRAMES: u64 = 100;
/// In hundredths of a second: the whole film, and the least and the most for a frame.
const LENGTH: u64 = 500;
const DELAYS: [u64; 2] = [5, 50];

/// The animation of so many pictures in `folder`, whose paths start with `stem`. It skips any that are gone or of another size.
pub(crate) fn animate(folder: &Path, stem: &str, files: u64) -> io::Result<Option<Vec<u8>>> {
    let picture = |number: u64| open(&folder.join(numbered(stem, number, "png")));
    let Some((width, height)) = (files > 1).then(|| picture(files - 1)).flatten().map(|last| last.info().size()) else {
        return Ok(None);
    };
    let (count, mut pixels) = (files.min(FRAMES), vec![0; (width * height) as usize]);
    let mut encoder = gif::Encoder::new(Vec::new(), width as u16, height as u16, &[]).map_err(failed)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
    let chosen = (0..count).filter_map(|frame| picture(frame * (files - 1) / (count - 1)));
    for mut reader in chosen.filter(|reader| reader.info().size() == (width, height)) {
        if let (Ok(_), Some(palette)) = (reader.next_frame(&mut pixels), &reader.info().palette) {
            let frame = gif::Frame::from_palette_pixels(width as u16, height as u16, &pixels[..], &palette[..], None);
            let delay = (LENGTH / count).clamp(DELAYS[0], DELAYS[1]) as u16;
            encoder.write_frame(&gif::Frame { delay, ..frame }).map_err(failed)?;
        }
    }
    encoder.into_inner().map(Some).map_err(failed)
}
