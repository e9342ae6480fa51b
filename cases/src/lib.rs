//! The cases that come with Rollwave.

macro_rules! cases {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../", $name, ".toml")))),*]
    };
}

/// Each case's name and text.
pub const ALL: [(&str, &str); 34] = cases![
    "heat-2d",
    "heat-3d",
    "rotating-shape",
    "burgers",
    "wave",
    "gray-scott",
    "cahn-hilliard",
    "sod",
    "shu-osher",
    "isentropic-vortex",
    "riemann-2d",
    "double-mach",
    "kelvin-helmholtz",
    "rayleigh-taylor",
    "sedov",
    "couette",
    "taylor-green",
    "wedge",
    "cavity",
    "heated-cavity",
    "cylinder",
    "vortex-street",
    "backward-step",
    "rayleigh-benard",
    "taylor-green-incompressible",
    "channel",
    "sphere",
    "stirred-tracers",
    "transport-slab",
    "discs",
    "peridynamic-bar",
    "notched-plate",
    "dsmc-box",
    "dsmc-couette"
];

/// The JSON Schema of a case file.
pub const SCHEMA: &str = include_str!("../case.schema.json");

/// The text of the case called `name`.
pub fn find(name: &str) -> Option<&'static str> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}
