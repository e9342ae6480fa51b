//! `rollwave cases` and `rollwave new`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use rollwave::Case;

use super::{Failure, Outcome};

pub fn list() -> Outcome {
    for (name, text) in Case::bundled() {
        let case = Case::parse(name, text, &[])?;
        say!("{name:29}{}D  {}", case.grid().dimensions(), case.title());
    }
    Ok(())
}

pub fn write(name: &str, file: Option<PathBuf>) -> Outcome {
    let Some(text) = rollwave_cases::find(name) else {
        let help = rollwave_formula::suggest(name, Case::bundled().map(|(name, _)| name));
        return Err(Failure { message: format!("there is no bundled case called {name}; {help}"), status: 2 });
    };
    let file = file.unwrap_or_else(|| format!("{name}.toml").into());
    let shown = file.display();
    File::create_new(&file).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        match error.kind() {
            ErrorKind::AlreadyExists => {
                Failure { message: format!("{shown} is there already; give another file after the name"), status: 2 }
            }
            _ => Failure { message: format!("cannot write {shown}: {error}"), status: 1 },
        }
    })?;
    say!("Wrote {shown}. Run it with: rollwave run {shown}");
    Ok(())
}
