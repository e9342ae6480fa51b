//! Shell's sort, of a short run for each point of a list.

use rollwave_expr::{Expr, Field, select};
use rollwave_grid::Grid;
use rollwave_stencil::Loop;

/// The loop that sorts runs of some `length` in `keys`, given the `indices` of each place in a run. A turn compares one pair, so
/// a short run that is in order takes one for each key.
pub(crate) fn shell_sort(keys: &Field, list: &Grid, length: &Expr, indices: impl Fn(Expr) -> Vec<Expr>) -> Loop {
    let (mut each, widest) = (Loop::over(list), (length >> 4) | 1_u32);
    let [gap, reached, place] = [(); 3].map(|()| each.variable(&widest));
    let [low, high] = [&place - &gap, (&place).into()].map(indices);
    let (lower, higher) = (keys.gather(&low), keys.gather(&high));
    let is_swapped = higher.lt(&lower);
    each.put(&is_swapped, keys, &low, higher).put(&is_swapped, keys, &high, lower);

    let goes_back = is_swapped & place.ge(&gap + &gap);
    let narrows = !&goes_back & (&reached + 1_u32).ge(length) & gap.gt(1_u32);
    let narrower = (&gap >> 2) | 1_u32;
    let onward = select(&narrows, &narrower, &reached + 1_u32);
    each.next(&place, select(&goes_back, &place - &gap, &onward)).next(&reached, select(goes_back, &reached, onward));
    each.next(&gap, select(narrows, narrower, &gap)).as_long_as(reached.lt(length)).clone()
}
