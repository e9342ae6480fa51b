//! Fluxes through the faces along one axis, as expressions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rollwave_expr::{Expr, OnGrid, mul_add};
use rollwave_grid::{Axis, Grid};

use super::weights::{Face, face_stencil};

/// The weights of all faces along an axis: numbers if it is even, and otherwise profiles.
pub struct Faces<'a> {
    pub grid: &'a Grid,
    pub axis: Axis,
    pub radius: i64,
    /// By place. Up to 56 profiles each pick one weight from the same costly face.
    known: Arc<Mutex<HashMap<i64, Face>>>,
}

impl<'a> Faces<'a> {
    pub fn new(grid: &'a Grid, axis: Axis, radius: i64) -> Faces<'a> {
        Faces { grid, axis, radius, known: Arc::default() }
    }

    /// The values of `f` on the stencil of a face.
    pub fn samples(&self, f: &Expr) -> Vec<Expr> {
        face_stencil(self.radius).map(|away| f.shift_half_cells(self.axis, away)).collect()
    }

    pub fn weight(&self, name: &str, pick: impl Fn(&Face) -> f64 + Send + Sync + 'static) -> Expr {
        let (line, radius, known) = (self.grid.line(self.axis), self.radius, self.known.clone());
        let at = move |line: &_, place| {
            let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
            pick(known.entry(place).or_insert_with(|| Face::new(line, place, radius)))
        };
        match line.uniform_width() {
            Some(width) => Some(at(line, 0)).filter(|weight| (weight * width).abs() >= 1e-12).unwrap_or(0.0).into(),
            None => {
                self.grid.profile(&format!("weight {name} of order {} along {}", 2 * radius, self.axis), self.axis, at)
            }
        }
    }

    /// The sum of `weight(m) (f[m + 1] - f[m])` over the stencil.
    pub fn slope(&self, f: &Expr, weight: impl Fn(usize) -> Expr) -> Expr {
        let steps = self.samples(f).into_iter().tuple_windows().map(|(low, high)| high - low);
        dot(steps.enumerate().map(|(m, step)| (weight(m), step)), 0.0.into())
    }

    /// The flux whose difference is ∂f/∂x.
    pub fn value(&self, f: &Expr) -> Expr {
        if self.is_even() {
            return self.mirrored(f, |low, high| high + low, |j| self.weight("", move |face| face.value[j]));
        }
        let nearest = f.below(self.axis);
        let others = self.samples(f).into_iter().enumerate().filter(|(_, sample)| *sample != nearest);
        let terms =
            others.map(|(j, sample)| (self.weight(&format!("{j}"), move |face| face.value[j]), sample - &nearest));
        dot(terms, nearest.clone())
    }

    fn is_even(&self) -> bool {
        self.grid.line(self.axis).uniform_width().is_some()
    }

    /// Among even cells, the samples above the face have the same `weight` as those below, so they go in a `pair`.
    fn mirrored(&self, f: &Expr, pair: impl Fn(&Expr, &Expr) -> Expr, weight: impl Fn(usize) -> Expr) -> Expr {
        let samples = self.samples(f);
        let upper = self.radius as usize..samples.len();
        dot(upper.map(|j| (weight(j), pair(&samples[samples.len() - 1 - j], &samples[j]))), 0.0.into())
    }

    /// The flux whose difference is ∂²f/∂x².
    pub fn gradient(&self, f: &Expr) -> Expr {
        let of_step = |face: &Face, m: usize| face.gradient.iter().filter_map(|row| row.get(m)).sum::<f64>();
        if self.is_even() {
            let of_point = |j: usize| self.weight("", move |face| of_step(face, j - 1) - of_step(face, j));
            return self.mirrored(f, |low, high| high - low, of_point);
        }
        self.slope(f, |m| self.weight(&format!("*.{m}"), move |face| of_step(face, m)))
    }

    /// The flux whose difference is ∂(k ∂f/∂x)/∂x.
    pub fn diffusive_flux(&self, f: &Expr, k: &Expr) -> Expr {
        // Grouped like this, fields that have the same k share its weights.
        self.slope(f, |m| {
            let weight = |j: usize| self.weight(&format!("{j}.{m}"), move |face| face.gradient[j][m]);
            dot(self.samples(k).into_iter().enumerate().map(|(j, k)| (weight(j), k)), 0.0.into())
        })
    }
}

pub fn dot(terms: impl Iterator<Item = (Expr, Expr)>, start: Expr) -> Expr {
    terms.fold(start, |sum, (weight, value)| mul_add(weight, value, sum))
}
