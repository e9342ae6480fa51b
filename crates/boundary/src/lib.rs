//! Boundary conditions, lowered to ghost-cell expressions.
