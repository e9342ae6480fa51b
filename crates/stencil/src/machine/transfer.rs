//! Copying fields and scalars between the host and a backend.

use bytemuck::Pod;
use ndarray::{ArrayD, ArrayViewD, Slice};
use rollwave_expr::Field;
use rollwave_grid::Layout;

use super::Machine;
use crate::{Buffer, Error, Result};

impl Machine {
    /// The value of a scalar, once all that is queued has run.
    pub fn scalar(&mut self, scalar: &Field) -> Result<f64> {
        self.make_current(scalar, true)?;
        Ok(self.storage.element(scalar).decode(self.scalars[self.storage.slot(scalar)]))
    }

    /// Sets a scalar, after all that is queued.
    pub fn set_scalar(&mut self, scalar: &Field, value: f64) -> Result<()> {
        self.constraints.check_settable(scalar)?;
        self.make_current(scalar, true)?;
        self.store_scalar(scalar, self.storage.element(scalar).encode(value))
    }

    pub(super) fn store_scalar(&mut self, scalar: &Field, bits: u64) -> Result<()> {
        let (slot, queue) = (self.storage.slot(scalar), self.queue.as_ref().expect("the machine is prepared"));
        if std::mem::replace(&mut self.scalars[slot], bits) == bits {
            return Ok(());
        }
        self.backend.memory().upload(queue.scalars, 8 * slot, &bits.to_ne_bytes())
    }

    /// The points of a field, as an array of shape (nz, ny, nx) less the axes that the field does not span. Every rank gets all.
    pub fn read<T: Pod>(&mut self, field: &Field) -> Result<ArrayD<T>> {
        if self.storage.share().cuts(field).is_empty() {
            return self.read_share(field);
        }
        self.check_element::<T>(field)?;
        Ok(self.download(field)?.view().to_owned())
    }

    /// Those of them that this rank [has](crate::Share::points).
    pub fn read_share<T: Pod>(&mut self, field: &Field) -> Result<ArrayD<T>> {
        let (buffer, mut data) = self.staging(field)?;
        self.backend.memory().download(buffer, bytemuck::cast_slice_mut(&mut data))?;
        Ok(self.layout(field).compact(data, &self.storage.points(field)))
    }

    /// Sets the points of a field from an array of the shape that [`read`](Self::read) gives, or that
    /// [`read_share`](Self::read_share) does.
    pub fn write<T: Pod>(&mut self, field: &Field, mut values: ArrayViewD<T>) -> Result<()> {
        self.constraints.check_settable(field)?;
        let (buffer, mut data) = self.staging(field)?;
        let (layout, own) = (self.layout(field), self.storage.share().points(field));
        let (whole, given) = (layout.shape(&field.points()), values.shape().to_vec());
        if given == whole {
            let axes = field.axes().iter().rev().enumerate();
            axes.for_each(|(place, axis)| {
                values.slice_axis_inplace(
                    ndarray::Axis(place),
                    Slice::from(own.start[axis] as usize..own.end[axis] as usize),
                )
            });
        } else if given != layout.shape(&own) {
            return Err(Error::Program(format!(
                "`{field}` has the shape {whole:?}, with x last, and the array has {given:?}"
            )));
        }
        layout.view_mut(&mut data, &self.storage.points(field)).assign(&values);
        self.backend.memory().upload(buffer, 0, bytemuck::cast_slice(&data))
    }

    fn check_element<T>(&self, field: &Field) -> Result<()> {
        match self.storage.element(field) {
            element if element.bytes() == size_of::<T>() => Ok(()),
            element => Err(Error::Program(format!("`{field}` holds {element}, not {}", std::any::type_name::<T>()))),
        }
    }

    /// A field's buffer, and zeros of the same size on the host.
    fn staging<T: Pod>(&mut self, field: &Field) -> Result<(Buffer, Vec<T>)> {
        self.check_element::<T>(field)?;
        self.make_current(field, false)?;
        let data = bytemuck::try_zeroed_vec(self.layout(field).allocation());
        Ok((
            self.buffer(field),
            data.map_err(|()| Error::Backend(format!("the host has no memory for a copy of `{field}`")))?,
        ))
    }

    pub(super) fn buffer(&self, field: &Field) -> Buffer {
        self.queue.as_ref().expect("the machine is prepared").binding()
            [self.storage.slot(&self.orientation.field(field))]
    }

    /// How a field lies in that buffer, by its own axes.
    pub(super) fn layout(&self, field: &Field) -> Layout {
        self.storage.layout(&self.orientation.field(field)).transposed(self.orientation.of(field))
    }

    pub(super) fn make_current(&mut self, field: &Field, scalar: bool) -> Result<()> {
        if field.is_scalar() != scalar {
            return Err(Error::Program(format!("`{field}` is {}a scalar", if scalar { "not " } else { "" })));
        }
        match self.load_settling(field)? {
            Some(settling) => self.run_once(settling),
            None => self.prepare().and_then(|()| self.wait()).map(drop),
        }
    }
}
