//! STL files, as CAD tools write them. Their normals are often wrong, and are never used.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use itertools::Itertools;

use crate::{Mesh, SurfaceError};

pub const MAX_BYTES: u64 = 512 << 20;
/// A binary file has a header, a count, and records of this many bytes.
const HEADER: usize = 80;
const RECORD: usize = 50;

impl Mesh {
    /// Reads a binary or an ASCII STL file, which may hold several solids.
    pub fn read(path: impl AsRef<Path>) -> Result<Mesh, SurfaceError> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_BYTES || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            return Err(SurfaceError::TooLarge);
        }
        // A binary header may begin with "solid" too, but the count after it has a zero byte.
        let is_text = !bytes.iter().take(HEADER + 4).any(|&byte| byte == 0);
        let mut plain = Cursor::new(if is_text { plain_text(&bytes)? } else { plain_binary(bytes)? });
        let triangles =
            stl_io::create_stl_reader(&mut plain)?.map_ok(|it| it.vertices.map(|corner| corner.0.map(f64::from)));
        Mesh::new(triangles.try_collect().map_err(|error| SurfaceError::Malformed(error.to_string()))?)
    }
}

/// The same facets as one solid, in small letters and with no normals.
fn plain_text(bytes: &[u8]) -> Result<Vec<u8>, SurfaceError> {
    let text = String::from_utf8_lossy(bytes).to_ascii_lowercase();
    let lines =
        || text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    if !lines().next().is_some_and(|first| first.starts_with("solid")) {
        return Err(SurfaceError::Malformed("it is text that does not begin with `solid`".into()));
    } else if !lines().rfind(|line| line.contains(char::is_alphabetic)).is_some_and(|last| last.starts_with("endsolid"))
    {
        return Err(SurfaceError::Truncated("it does not end with `endsolid`".into()));
    }
    let facets = lines().filter(|line| !line.starts_with("solid") && !line.starts_with("endsolid"));
    let facets = facets.map(|line| if line.starts_with("facet") { "facet normal 0 0 0" } else { line });
    Ok(["solid whole"].into_iter().chain(facets).chain(["endsolid"]).join("\n").into())
}

/// The same records, after a blank header.
fn plain_binary(mut bytes: Vec<u8>) -> Result<Vec<u8>, SurfaceError> {
    let Some((count, records)) = bytes.get(HEADER..).and_then(<[u8]>::split_first_chunk) else {
        return Err(SurfaceError::Truncated("it ends within its header".into()));
    };
    let (promised, held) = (u32::from_le_bytes(*count) as usize, records.len() / RECORD);
    if held < promised {
        return Err(SurfaceError::Truncated(format!("it should have {promised} triangles, and has {held}")));
    }
    bytes[..HEADER].fill(0);
    Ok(bytes)
}
