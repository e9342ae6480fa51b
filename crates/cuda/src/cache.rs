//! Compiled kernels, kept between runs.
//!
//! The cache only ever saves time. An entry that is damaged is made again, and one that cannot be written is not kept.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rollwave_stencil::Result;
use xxhash_rust::xxh3::xxh3_128;

/// `ROLLWAVE_CACHE` if that is set, and otherwise `rollwave` in the user's cache folder.
pub fn folder() -> Option<PathBuf> {
    env::var_os("ROLLWAVE_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("rollwave")))
}

/// The entry for `key` in `folder`, which `make` gives if it is not there.
pub fn get_or_make(folder: Option<&Path>, key: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let Some(folder) = folder else { return make() };
    let path = folder.join(format!("{:032x}", xxh3_128(key.as_bytes())));
    let checksum = |contents: &[u8]| xxh3_128(contents).to_le_bytes();
    if let Some((stored, contents)) = fs::read(&path).unwrap_or_default().split_first_chunk()
        && *stored == checksum(contents)
    {
        return Ok(contents.to_vec());
    }

    let contents = make()?;
    let _ = fs::create_dir_all(folder).and_then(|()| {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&[&checksum(&contents), &contents[..]].concat())?;
        Ok(draft.persist(path)?)
    });
    Ok(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_made_once_and_again_if_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let get = |fresh: &[u8]| get_or_make(Some(folder.path()), "key", || Ok(fresh.to_vec())).unwrap();
        assert_eq!(get(b"first"), b"first");
        assert_eq!(get(b"second"), b"first");

        let entry = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        fs::write(&entry, &fs::read(&entry).unwrap()[..19]).unwrap();
        assert_eq!(get(b"third"), b"third");
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_no_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(get_or_make(Some(&file.path().join("cache")), "key", || Ok(vec![7])).unwrap(), [7]);
    }
}
