//! HDF5 dimension scales, which tell readers the axis along each of a dataset's dimensions.
//!
//! The calls for this are in HDF5's high-level library, which the bindings do not link. These are the attributes
//! that they would write.

use hdf5::types::{FixedAscii, VarLenArray};
use hdf5::{Dataset, Datatype, Group, H5Type, Location, ObjectReference1};
use hdf5_sys::h5t::{H5T_str_t, H5Tset_strpad};

/// Exactly room for `DIMENSION_SCALE` and its terminator.
type Label = FixedAscii<16>;

/// A scale's record of one dataset that it labels.
#[derive(Clone, H5Type)]
#[repr(C)]
struct Attachment {
    dataset: ObjectReference1,
    dimension: i32,
}

/// Stores the positions along the axis `name`, as a scale.
pub(crate) fn create(group: &Group, name: &str, positions: &[f64]) -> hdf5::Result<Dataset> {
    let scale = group.new_dataset_builder().with_data(positions).create(name)?;
    write_label(&scale, "CLASS", "DIMENSION_SCALE")?;
    write_label(&scale, "NAME", name)?;
    Ok(scale)
}

/// Gives every one of `fields` these `scales`, slowest dimension first. A dataset can take part only once.
pub(crate) fn attach(scales: &[Dataset], fields: &[Dataset]) -> hdf5::Result<()> {
    let references = |datasets: &[Dataset]| -> hdf5::Result<Vec<ObjectReference1>> {
        datasets.iter().map(|dataset| dataset.reference(".")).collect()
    };

    if scales.is_empty() {
        return Ok(());
    }
    let dimensions: Vec<_> = references(scales)?.chunks(1).map(VarLenArray::from_slice).collect();
    for field in fields {
        field.new_attr_builder().with_data(&dimensions).create("DIMENSION_LIST")?;
    }

    let fields = references(fields)?;
    for (dimension, scale) in (0..).zip(scales) {
        let attachments: Vec<_> = fields.iter().map(|&dataset| Attachment { dataset, dimension }).collect();
        scale.new_attr_builder().with_data(&attachments).create("REFERENCE_LIST")?;
    }
    Ok(())
}

/// Writes a fixed-length, null-terminated string: the only kind that both of xarray's engines accept here.
fn write_label(owner: &Location, name: &str, text: &str) -> hdf5::Result<()> {
    let terminated = Datatype::from_type::<Label>()?;
    hdf5::sync::sync(|| {
        // SAFETY: the identifier is that of a live string type which nothing shares, and the library's lock is held.
        hdf5::h5check(unsafe { H5Tset_strpad(terminated.id(), H5T_str_t::H5T_STR_NULLTERM) })
    })?;
    let label = Label::from_ascii(text).map_err(|error| error.to_string())?;
    owner.new_attr_builder().empty_as(&terminated).create(name)?.write_scalar(&label)
}
