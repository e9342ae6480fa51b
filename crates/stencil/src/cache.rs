//! Compiled kernels and the results of tuning, kept between runs.
//!
//! The cache only ever saves time. An entry that is damaged counts as missing, and one that cannot be written is not
//! kept. Each is written aside and renamed, so runs may share the cache.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use xxhash_rust::xxh3::xxh3_128;

use crate::Result;

/// A folder of entries, or nowhere.
#[derive(Clone, Debug, Default)]
pub struct Cache(Option<PathBuf>);

impl Cache {
    /// The entries in `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Cache {
        Cache(Some(folder.into()))
    }

    /// The folder `name` under `ROLLWAVE_CACHE` if that is set, and otherwise under `rollwave` in the user's cache folder.
    pub fn of_user(name: &str) -> Cache {
        let chosen = env::var_os("ROLLWAVE_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Cache(chosen.or_else(|| Some(dirs::cache_dir()?.join("rollwave"))).map(|folder| folder.join(name)))
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(format!("{:032x}", xxh3_128(key.as_bytes()))))
    }

    /// The entry for `key`.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entry = fs::read(self.path(key)?).ok()?;
        let (stored, contents) = entry.split_first_chunk()?;
        (*stored == checksum(contents)).then(|| contents.to_vec())
    }

    /// Keeps `contents` as the entry for `key`, and says whether it could.
    pub fn put(&self, key: &str, contents: &[u8]) -> bool {
        let write = |(folder, path): (&PathBuf, PathBuf)| {
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(&[&checksum(contents), contents].concat())?;
            std::io::Result::Ok(draft.persist(path)?)
        };
        self.0.as_ref().zip(self.path(key)).is_some_and(|place| write(place).is_ok())
    }

    /// The entry for `key`, which `make` gives if it is not there.
    pub fn get_or_make(&self, key: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        self.get(key).map_or_else(|| make().inspect(|contents| _ = self.put(key, contents)), Ok)
    }
}

fn checksum(contents: &[u8]) -> [u8; 16] {
    xxh3_128(contents).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_made_once_and_again_if_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let get = |fresh: &[u8]| Cache::at(folder.path()).get_or_make("key", || Ok(fresh.to_vec())).unwrap();
        assert_eq!(get(b"first"), b"first");
        assert_eq!(get(b"second"), b"first");

        let entry = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        fs::write(&entry, &fs::read(&entry).unwrap()[..19]).unwrap();
        assert_eq!(get(b"third"), b"third");
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_no_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(Cache::at(file.path().join("cache")).get_or_make("key", || Ok(vec![7])).unwrap(), [7]);
    }

    #[test]
    fn a_reader_among_writers_always_finds_a_whole_entry() {
        let folder = tempfile::tempdir().unwrap();
        let cache = &Cache::at(folder.path());
        std::thread::scope(|scope| {
            for writer in 1..=4 {
                scope.spawn(move || {
                    for _ in 0..50 {
                        assert!(cache.put("key", &vec![writer; 10_000 * usize::from(writer)]));
                        let entry = cache.get("key").unwrap();
                        assert_eq!(entry, vec![entry[0]; 10_000 * usize::from(entry[0])]);
                    }
                });
            }
        });
    }
}
