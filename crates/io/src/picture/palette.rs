//! The 256 colours of a picture: some greys for its text, and then those of the values. A GIF takes them as they are.

use ndarray::Array2;

use crate::plot::Scale;

const GREYS: usize = 32;
const SHADES: usize = 256 - GREYS;
/// The colour bar leaves out this part of the pixels at each end, so that a spike at a wall does not wash out the rest.
const OUTLIERS: f64 = 0.003;
/// Values have both signs if the smaller extreme is at least this part of the larger.
const BALANCED: f64 = 0.3;

#[derive(Clone, Copy)]
pub enum Palette {
    Sequential,
    Diverging,
}

impl Palette {
    pub fn colours(self) -> Vec<u8> {
        let shade = |number: usize| match self {
            Palette::Sequential => colorous::INFERNO.eval_rational(number, SHADES).into_array(),
            Palette::Diverging => colorous::RED_BLUE.eval_rational(SHADES - 1 - number, SHADES).into_array(),
        };
        (0..GREYS).map(|grey| [(grey * 255 / (GREYS - 1)) as u8; 3]).chain((0..SHADES).map(shade)).flatten().collect()
    }
}

/// The index for a `share` of the way along the colour bar. NaN is grey.
pub fn index(share: f64) -> u8 {
    (if share.is_nan() { GREYS / 2 } else { GREYS + (share * (SHADES - 1) as f64).round() as usize }) as u8
}

/// The index for a pixel of text or of a curve, which is all that has a hue.
pub fn index_of_ink([red, _, blue]: [u8; 3]) -> u8 {
    match (red == blue, red) {
        (true, _) => red / (256 / GREYS) as u8,
        (false, _) => index(0.5 * f64::from(red) / 255.0),
    }
}

/// The colour bar for some `pixels`, within any `range` that is given.
pub fn choose(pixels: &Array2<f64>, range: Option<[f64; 2]>) -> (Scale, Palette) {
    let [low, high] = range.unwrap_or_else(|| most_of(pixels));
    let size = high.max(-low);
    match (high.min(-low) > BALANCED * size, range) {
        (true, None) => (Scale::new(-size, size), Palette::Diverging),
        (true, Some(_)) if low == -high => (Scale::new(low, high), Palette::Diverging),
        _ => (Scale::new(low, high), Palette::Sequential),
    }
}

/// The extremes, but for any that lie far beyond nearly all the rest.
fn most_of(pixels: &Array2<f64>) -> [f64; 2] {
    let mut values = Vec::from_iter(pixels.iter().copied().filter(|value| value.is_finite()));
    let Some(last) = values.len().checked_sub(1) else { return [0.0; 2] };
    let few = (OUTLIERS * last as f64) as usize;
    let [least, low, high, most] =
        [0, few, last - few, last].map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
    // A small spot on a level field is the whole subject.
    let is_spiky = (0.01..0.5).contains(&((high - low) / (most - least)));
    if is_spiky { [low, high] } else { [least, most] }
}
