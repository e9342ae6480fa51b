//! `[incompressible]`, against exact solutions and published data. These are quick forms of what `docs/validation.md` shows.

mod bad_input;
mod conservation;
mod exact;
mod published;
mod turbulence;
