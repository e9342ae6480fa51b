//! Random numbers as a pure function of where and when they are drawn, so that every backend draws the same.

use crate::elementary::Function;
use crate::{Expr, Type, step};

/// Keeps the indices of ghost cells positive.
const INDEX_BIAS: f64 = 1024.0;

pub(crate) fn uniform(cell: [Expr; 3], seed: u32, stream: u32) -> Expr {
    let [i, j, k] = cell.map(|index| (index + INDEX_BIAS).cast(Type::U32));
    let [high, low, ..] = philox([i, j, k, step().cast(Type::U64).cast(Type::U32)], [seed, stream]);
    Function::UnitInterval.typed(Type::Real, vec![(high.cast(Type::U64) << 32) | low.cast(Type::U64)])
}

/// Four independent numbers that are uniform on [0, 1), as a pure function of a `counter` of `U32`s and a `key`. Each has 32
/// random bits, or as many as its precision holds.
pub fn uniforms(counter: [Expr; 4], key: [u32; 2]) -> [Expr; 4] {
    philox(counter, key).map(|word| Function::UnitInterval.typed(Type::Real, vec![word.cast(Type::U64) << 32]))
}

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011).
fn philox(mut counter: [Expr; 4], mut key: [u32; 2]) -> [Expr; 4] {
    let halves = |word: Expr, multiplier: u64| {
        let product = word.cast(Type::U64) * multiplier;
        ((&product >> 32).cast(Type::U32), product.cast(Type::U32))
    };
    for _ in 0..10 {
        let [a, b, c, d] = counter;
        let ((a_high, a_low), (c_high, c_low)) = (halves(a, 0xD251_1F53), halves(c, 0xCD9E_8D57));
        counter = [c_high ^ b ^ key[0], c_low, a_high ^ d ^ key[1], a_low];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers are those published with the Random123 library.
    #[test]
    fn philox_gives_its_known_answers() {
        let draw = |word: u32| philox([word; 4].map(Expr::from), [word; 2]);
        assert_eq!(draw(0), [0x6627_e8d5_u32, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8].map(Expr::from));
        assert_eq!(draw(u32::MAX), [0x408f_276d_u32, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd].map(Expr::from));
    }
}
