//! One operation on arrays.

use itertools::izip;
use ndarray::{Array3, ArrayView3};
use rollwave_expr::{Op, Type};

/// [`Op::evaluate`] at each point. The common operations have loops of their own, which the compiler can put on vectors.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn apply(op: Op, ty: Type, operands: [ArrayView3<u64>; 3]) -> Array3<u64> {
    macro_rules! among {
        ($($common:ident)*) => {
            match (op, ty) {
                $((Op::$common, Type::F32) => each(operands, |bits| Op::$common.evaluate(Type::F32, bits)),)*
                $((Op::$common, Type::F64) => each(operands, |bits| Op::$common.evaluate(Type::F64, bits)),)*
                (Op::Select, _) => each(operands, |bits| Op::Select.evaluate(Type::Bool, bits)),
                _ => each(operands, |bits| op.evaluate(ty, bits)),
            }
        };
    }
    among!(Add Sub Mul MulAdd Div Neg Abs Min Max Less)
}

#[inline(always)]
fn each(operands: [ArrayView3<u64>; 3], evaluate: impl Fn([u64; 3]) -> u64) -> Array3<u64> {
    let (shape @ (_, _, width), [a, b, c]) = (operands[0].dim(), operands.each_ref().map(|it| it.rows()));
    let (mut results, mut spread) = (vec![0; operands[0].len()], [(); 3].map(|()| vec![0; width]));
    for (results, a, b, c) in izip!(results.chunks_mut(width.max(1)), a, b, c) {
        // A row that is no slice is one value, which does not vary along x.
        let mut spread = spread.iter_mut();
        let [a, b, c] = [a, b, c].map(|row| {
            let spread = spread.next().expect("there are three");
            row.to_slice().unwrap_or_else(|| {
                spread.fill(row[0]);
                spread
            })
        });
        for (result, &a, &b, &c) in izip!(results, a, b, c) {
            *result = evaluate([a, b, c]);
        }
    }
    Array3::from_shape_vec(shape, results).expect("there is a result for each point")
}
