//! Finding the points that an update can compute while its halos are on their way.

use rollwave_grid::{ALIGNMENT, Axis, Region};

use super::{Instruction, Kernel, Sink};
use crate::{Action, Purpose, Share};

/// A part that is cut thinner could not make the ghosts at a wall, and is not worth a launch.
const THINNEST: usize = 8;

/// Gives each trade of halos the points of the next launch that read none of them.
pub(super) fn mark<'a>(actions: &mut [Action], kernel: impl Fn(usize) -> &'a Kernel, share: &Share) {
    let mut next = None;
    for action in actions.iter_mut().rev() {
        if let (Action::Trade { trade, clear }, Some(number)) = (&mut *action, next) {
            *clear = trade.is_of_halos().then(|| inner(kernel(number), share)).flatten();
        }
        next = action.kernel();
    }
}

fn inner(kernel: &Kernel, share: &Share) -> Option<Region> {
    let Sink::Fields { targets, .. } = &kernel.sink else { return None };
    let mut steps = kernel.stages.iter().flat_map(|stage| &stage.code);
    let gathers = steps.any(|step| matches!(step.instruction, Instruction::Gather(_)));
    let is_cut = targets.iter().all(|target| share.cuts(&target.access.field) == share.axes());
    (kernel.purpose == Purpose::Update && is_cut && !gathers).then_some(())?;

    let (reach, start) = (kernel.reach(), share.start());
    share.axes().iter().try_fold(kernel.region, |inner, axis| {
        let (owned, unit) =
            (share.owned(axis, share.position()[axis]), if axis == Axis::X { ALIGNMENT as i64 } else { 1 });
        let (low, high) =
            (owned.start - reach.start[axis] - start[axis], owned.end - reach.end[axis] + 1 - start[axis]);
        let range = (low + unit - 1).div_euclid(unit) * unit..high.div_euclid(unit) * unit;
        Some(inner.intersection(&inner.with(axis, range))).filter(|inner| inner.size()[axis] >= THINNEST)
    })
}
