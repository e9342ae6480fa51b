//! The cases that come with Rollwave.

macro_rules! cases {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../", $name, ".toml")))),*]
    };
}

/// Each case's name and text.
pub const ALL: [(&str, &str); 7] =
    cases!["heat-2d", "heat-3d", "rotating-shape", "burgers", "wave", "gray-scott", "cahn-hilliard"];

/// The text of the case called `name`.
pub fn find(name: &str) -> Option<&'static str> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}
