//! A kernel's source: its constants and stage bodies, between the common header and a skeleton.
//!
//! Fields appear by number alone, so no text of a user's reaches the compiler.

mod body;

use std::fmt::{self, Write};

use indexmap::IndexSet;
use itertools::Itertools;
use rollwave_expr::graph::Access;
use rollwave_expr::{Fold, Type};
use rollwave_grid::{Axis, Region};
use rollwave_stencil::Storage;
use rollwave_stencil::plan::{Kernel, Sink};

use crate::shape::{Origin, Rolling, Shape, Skeleton};

struct Printer<'a> {
    kernel: &'a Kernel,
    shape: &'a Shape,
    storage: &'a Storage,
    /// The ways into buffers that have been named.
    ways: IndexSet<(usize, Access)>,
    text: String,
}

pub fn source(kernel: &Kernel, shape: &Shape, storage: &Storage) -> String {
    let mut printer = Printer { kernel, shape, storage, ways: IndexSet::new(), text: String::new() };
    printer.all().expect("writing to a string cannot fail");
    let skeleton = match shape.skeleton {
        Skeleton::Scalars => rollwave_kernels::SCALARS,
        Skeleton::Reduce => rollwave_kernels::REDUCE,
        Skeleton::Direct => rollwave_kernels::DIRECT,
        Skeleton::Overlapped => rollwave_kernels::OVERLAPPED,
        Skeleton::Rolling(_) => rollwave_kernels::ROLLING,
    };
    format!(
        "{}\n// Printed for this kernel.\n\n{}{}\n{skeleton}",
        rollwave_kernels::COMMON,
        printer.definitions(),
        printer.text
    )
}

impl Printer<'_> {
    fn all(&mut self) -> fmt::Result {
        let Shape { threads, tile, unroll, .. } = self.shape;
        writeln!(self.text, "using Arguments = Launch<{}>;", self.kernel.fields.len())?;
        writeln!(self.text, "constexpr Index TILE = {};", braced(tile))?;
        let (stages, held) = (self.kernel.stages.len(), self.shape.held.len());
        writeln!(self.text, "constexpr int THREADS = {threads}, UNROLL = {unroll}, STAGES = {stages}, HELD = {held};")?;
        for (number, stage) in self.kernel.stages.iter().enumerate().filter(|(_, stage)| stage.extent != Region::ORIGIN)
        {
            writeln!(self.text, "template <> constexpr Box EXTENT<{number}> = {};", boxed(&stage.extent))?;
        }
        self.sink()?;
        if let Skeleton::Rolling(rolling) = &self.shape.skeleton {
            self.rolling(rolling)?;
        }
        (0..held).try_for_each(|number| self.held(number))?;
        self.uniform_code()?;
        (0..stages).try_for_each(|number| self.stage(number))
    }

    fn sink(&mut self) -> fmt::Result {
        match &self.kernel.sink {
            Sink::Scalars(_) => Ok(()),
            Sink::Fields { watch, .. } => {
                writeln!(self.text, "constexpr int WATCH = {};", watch.map_or(-1, |slot| slot as i64))
            }
            Sink::Folds { results, scratch } => {
                writeln!(self.text, "constexpr Index REGION_SIZE = {};", braced(&self.kernel.region.size()))?;
                writeln!(
                    self.text,
                    "constexpr i64 PIECES = {};\nconstexpr int PIECE = {};",
                    self.kernel.pieces(),
                    Fold::PIECE
                )?;
                writeln!(self.text, "constexpr int TERMS = {}, SCRATCH = {scratch};", results.len())?;
                results.iter().enumerate().try_for_each(|(number, (fold, slot))| {
                    writeln!(self.text, "template <> struct Term<{number}> : Folded<Fold::{fold:?}, {slot}> {{}};")
                })
            }
        }
    }

    fn rolling(&mut self, rolling: &Rolling) -> fmt::Result {
        let Rolling { deep, wide, tall, warps, blocks, ahead, halo: [halo_x, halo_y], warm_up, .. } = rolling;
        let Sink::Fields { targets, .. } = &self.kernel.sink else { unreachable!("only updates roll") };
        let row = self.kernel.region.along(Axis::X);
        let ragged = row.start % *wide as i64 != 0 || row.end % *wide as i64 != 0;
        writeln!(self.text, "constexpr bool DEEP = {deep}, RAGGED = {ragged};")?;
        writeln!(
            self.text,
            "constexpr int WIDE = {wide}, TALL = {tall}, WARPS = {warps}, BLOCKS = {blocks}, AHEAD = {ahead};"
        )?;
        writeln!(self.text, "constexpr int HALO_X = {halo_x}, HALO_Y = {halo_y}, WARM_UP = {warm_up};")?;
        writeln!(
            self.text,
            "constexpr int SHARED_BYTES = {}, TARGETS = {};",
            self.shape.shared_bytes(),
            targets.len()
        )?;
        for (stage, lead) in rolling.leads.iter().enumerate().filter(|(_, lead)| **lead != 0) {
            writeln!(self.text, "template <> constexpr int LEAD<{stage}> = {lead};")?;
        }
        targets.iter().enumerate().try_for_each(|(number, target)| {
            let way = self.way(target.buffer, &target.access);
            writeln!(self.text, "template <> struct Target<{number}> : {way} {{}};")
        })
    }

    fn held(&mut self, number: usize) -> fmt::Result {
        let held = &self.shape.held[number];
        writeln!(self.text, "\ntemplate <> struct Held<{number}> {{\n  using Type = {};", type_name(held.ty))?;
        let stage = match held.origin {
            Origin::Stage(stage) => stage as i64,
            Origin::Buffer(buffer) => {
                let way = self.way(buffer, &Access::here(&self.kernel.fields[buffer]));
                writeln!(self.text, "  using From = {way};")?;
                -1
            }
        };
        writeln!(self.text, "  static constexpr Box EXTENT = {};", boxed(&held.extent))?;
        writeln!(self.text, "  static constexpr int STAGE = {stage}, SHARED_AT = {};", self.shape.shared_at(number))?;
        if let Skeleton::Rolling(rolling) = &self.shape.skeleton {
            let window = &rolling.windows[number];
            let sizes =
                [("LEAD", window.lead), ("DEPTH", window.depth), ("LEFT", window.left), ("RIGHT", window.right)];
            let rows = [("BELOW", window.below), ("ABOVE", window.above), ("SLOTS", window.slots)];
            let ages = [("SHUFFLE_AGE", window.shuffle_age), ("PUBLISH_AGE", window.publish_age)];
            let constants = [&sizes[..], &rows, &ages]
                .concat()
                .into_iter()
                .map(|(name, value)| format!("{name} = {value}"))
                .join(", ");
            writeln!(self.text, "  static constexpr int {constants};")?;
        }
        writeln!(self.text, "}};")
    }

    /// The name of the way that `access` takes into a buffer.
    fn way(&mut self, buffer: usize, access: &Access) -> String {
        format!("F{}", self.ways.insert_full((buffer, access.clone())).0)
    }

    fn definitions(&self) -> String {
        let definition = |(number, (buffer, access)): (usize, &(usize, Access))| {
            let (layout, ty) = (self.storage.layout(&access.field), type_name(self.storage.element(&access.field)));
            let (origin, strides) = (layout.element(access.index([0; 3])), access.axes().keep(layout.strides()));
            let written = matches!(&self.kernel.sink, Sink::Fields { targets, .. } if targets.iter().any(|to| to.buffer == *buffer));
            format!("using F{number} = Field<{buffer}, {ty}, {origin}, {}, {}>;\n", strides.iter().join(", "), !written)
        };
        self.ways.iter().enumerate().map(definition).collect()
    }
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::F32 => "float",
        Type::F64 | Type::Real => "double",
        Type::Bool => "bool",
        Type::U32 => "u32",
        Type::U64 => "u64",
    }
}

fn braced(values: &[impl fmt::Display]) -> String {
    format!("{{{}}}", values.iter().join(", "))
}

fn boxed(region: &Region) -> String {
    braced(&[braced(&region.start), braced(&region.end.map(|end| end - 1))])
}
