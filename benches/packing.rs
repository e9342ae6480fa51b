//! What it costs to copy the faces of a rank's share into a message, across each axis.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rollwave::expr::Precision;
use rollwave::grid::{Axes, Layout};
use rollwave::prelude::*;
use rollwave::stencil::{Backend as Engine, Batch, Block, Share, Spot, Storage};

/// As for a compressible flow.
const FIELDS: usize = 5;
const LAYERS: usize = 3;

fn packing(criterion: &mut Criterion) -> rollwave::Result<()> {
    let mut backend: Box<dyn Engine> = Backend::auto()?.into();
    let side = if backend.memory().is_host() { 192 } else { 512 };
    let layout = Layout::new(Axes::ALL, [side; 3], [LAYERS; 3]);
    let face = 8 * LAYERS * side * side;
    let fields =
        (0..FIELDS).map(|_| backend.memory().allocate(8 * layout.allocation())).collect::<Result<Vec<_>, _>>()?;
    let message = backend.memory().allocate(2 * FIELDS * face)?;
    backend.compile(0, &Storage::new(Precision::F64, true, Share::WHOLE))?;

    let mut group = criterion.benchmark_group(format!("packing on {}", backend.name()));
    group.throughput(Throughput::Bytes((2 * FIELDS * face) as u64));
    for (id, (axis, is_outgoing)) in itertools::iproduct!(Axis::ALL, [true, false]).enumerate() {
        let size = Axis::ALL.map(|other| if other == axis { LAYERS } else { side });
        let block = |(number, (&buffer, first)): (usize, (_, usize))| {
            let start = 8 * layout.element(Axes::from(axis).keep([first as i64; 3]));
            let field = Spot { buffer, start, strides: [Axis::Y, Axis::Z].map(|axis| 8 * layout.strides()[axis]) };
            let packed = Spot { buffer: message, start: number * face, strides: [8 * size[0], 8 * size[0] * size[1]] };
            Block { ends: if is_outgoing { [field, packed] } else { [packed, field] }, size, element: 8 }
        };
        let copies = itertools::iproduct!(&fields, [0, side - LAYERS]).enumerate().map(block).collect();
        let batch = Batch { id, scalars: message, launches: Vec::new(), copies };
        group.bench_function(format!("{} across {axis}", if is_outgoing { "pack" } else { "unpack" }), |bencher| {
            bencher.iter(|| backend.submit(&batch).and_then(|()| backend.memory().wait()).expect("it copies"));
        });
    }
    let mut pinned = backend.memory().allocate_on_host(2 * FIELDS * face)?;
    group.bench_function("to the host and back", |bencher| {
        let memory = backend.memory();
        bencher.iter(|| {
            memory.download_meanwhile(message, &mut pinned).and_then(|()| memory.upload_meanwhile(message, &pinned))
        });
    });
    Ok(())
}

fn all(criterion: &mut Criterion) {
    packing(criterion).expect("the backend works");
}

criterion_group!(benches, all);
criterion_main!(benches);
