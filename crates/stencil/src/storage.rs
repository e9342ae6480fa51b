//! The fields that a machine holds, and their layouts.

use std::collections::HashMap;

use indexmap::IndexSet;
use rollwave_expr::{Field, Precision, Type};
use rollwave_grid::{Axes, Axis, Grid, Layout, Location, Region};

use crate::routine::control;
use crate::{Error, Result};

/// The fields and scalars that a machine holds.
///
/// Each field has a buffer of its own. All fields that span the same axes of a grid have the same layout, so one
/// offset finds a point in each. The scalars share one buffer, in which each has eight bytes.
#[derive(Clone, Debug)]
pub struct Storage {
    precision: Precision,
    fields: IndexSet<Field>,
    scalars: IndexSet<Field>,
    halos: HashMap<Grid, [usize; 3]>,
    is_padded: bool,
    /// The fingerprints of the values that are tabulated.
    tables: IndexSet<u64>,
}

impl Storage {
    /// The length of the scalars' buffer, in scalars.
    pub const MAX_SCALARS: usize = 1 << 16;

    /// Holds nothing but the machine's own scalars.
    pub fn new(precision: Precision, is_padded: bool) -> Storage {
        let scalars = IndexSet::from([control::halted(), control::halting(), control::completed()]);
        Storage {
            precision,
            fields: IndexSet::new(),
            scalars,
            halos: HashMap::new(),
            is_padded,
            tables: IndexSet::new(),
        }
    }

    /// The precision that `Real` stands for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Whether rows are padded so that each is aligned.
    pub fn is_padded(&self) -> bool {
        self.is_padded
    }

    pub(crate) fn table_number(&mut self, fingerprint: u64) -> usize {
        self.tables.insert_full(fingerprint).0
    }

    /// Makes the ghosts at least as deep as those of `other`.
    pub(crate) fn deepen_to(&mut self, other: &Storage) {
        for (grid, deeper) in &other.halos {
            let halo = self.halos.entry(grid.clone()).or_default();
            *halo = Axis::ALL.map(|axis| halo[axis].max(deeper[axis]));
        }
    }

    /// Makes room for `field`, with ghosts enough to hold `points`.
    pub fn reserve(&mut self, field: &Field, points: Region) -> Result<()> {
        let Some(grid) = field.grid() else {
            if self.scalars.len() == Storage::MAX_SCALARS && !self.scalars.contains(field) {
                return Err(Error::Program(format!("a machine holds at most {} scalars", Storage::MAX_SCALARS)));
            }
            self.scalars.insert(field.clone());
            return Ok(());
        };
        let (halo, points) = (self.halos.entry(grid.clone()).or_default(), points.hull(&field.points()));
        for axis in field.axes().iter() {
            let beyond = (-points.start[axis]).max(points.end[axis] - grid.line(axis).cells() as i64);
            halo[axis] = halo[axis].max(beyond as usize);
        }
        self.fields.insert(field.clone());
        Ok(())
    }

    /// Goes back to the fields and layouts of an `earlier` state, or to none. The scalars stay.
    pub(crate) fn keep_fields_of(&mut self, earlier: Option<&Storage>) {
        (self.fields, self.halos) =
            earlier.map(|earlier| (earlier.fields.clone(), earlier.halos.clone())).unwrap_or_default();
    }

    /// The fields that are not scalars, in the order in which they were reserved.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &Field> {
        self.fields.iter()
    }

    /// The number of scalars.
    pub fn scalar_count(&self) -> usize {
        self.scalars.len()
    }

    /// The place of a scalar among the scalars, or of another field among the other fields.
    ///
    /// # Panics
    /// If the field was not reserved.
    pub fn slot(&self, field: &Field) -> usize {
        let list = if field.is_scalar() { &self.scalars } else { &self.fields };
        list.get_index_of(field).expect("a field is reserved before it is used")
    }

    /// The number of ghost layers on each side, along each axis.
    pub fn halo(&self, grid: &Grid) -> [usize; 3] {
        self.halos.get(grid).copied().unwrap_or_default()
    }

    /// The layout of a field's buffer.
    pub fn layout(&self, field: &Field) -> Layout {
        let Some(grid) = field.grid() else { return Layout::new(Axes::NONE, [1; 3], [0; 3]) };
        let new = if self.is_padded { Layout::new } else { Layout::unpadded };
        new(field.axes(), grid.points(Location::CENTRE, field.axes()).size(), self.halo(grid))
    }

    /// All the points that a field's buffer has room for.
    pub fn extent(&self, field: &Field) -> Region {
        let Some(grid) = field.grid() else { return Region::ORIGIN };
        let halo = field.axes().keep(self.halo(grid)).map(|layers| layers as i64);
        let offsets = Region { start: halo.map(|layers| -layers), end: Axis::ALL.map(|axis| halo[axis] + 1) };
        grid.points(Location::CENTRE, field.axes()).grown(&offsets)
    }

    /// The type of a field's elements.
    pub fn element(&self, field: &Field) -> Type {
        field.value_type().resolve(self.precision)
    }

    /// The size of a field's buffer, saturating.
    pub fn bytes(&self, field: &Field) -> usize {
        self.layout(field).allocation().saturating_mul(self.element(field).bytes())
    }
}
