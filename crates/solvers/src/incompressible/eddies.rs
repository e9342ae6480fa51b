//! The viscosity of the eddies that are smaller than a cell.

use itertools::iproduct;
use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, OnGrid, pow, sqrt, tiny};
use rollwave_grid::{Axis, Location};
use rollwave_stencil::operators::{difference, relocate};

use super::Incompressible;
use super::boundary::Kind;
use crate::Equations;

/// How the eddy viscosity follows from the gradient of the velocity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EddyModel {
    /// In proportion to the strain (Smagorinsky 1963). It does not vanish in laminar flow, or towards a wall.
    Smagorinsky,
    /// The wall-adapting model of Nicoud and Ducros (1999), which vanishes in pure shear.
    Wale,
}

/// A model, with its constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eddies {
    /// The model.
    pub model: EddyModel,
    /// Its length, as a part of the geometric mean of a cell's widths.
    pub constant: f64,
    /// The eddy viscosity over the eddy diffusivity of the scalars.
    pub prandtl: f64,
}

impl From<EddyModel> for Eddies {
    fn from(model: EddyModel) -> Eddies {
        Eddies { model, constant: if model == EddyModel::Wale { 0.5 } else { 0.1 }, prandtl: 0.7 }
    }
}

type Tensor = [[Expr; 3]; 3];

fn tensor(entry: impl Fn(Axis, Axis) -> Expr) -> Tensor {
    Axis::ALL.map(|row| Axis::ALL.map(|column| entry(row, column)))
}

/// The squared size of the symmetric part.
fn squared_strain(of: &Tensor) -> Expr {
    let pairs = iproduct!(Axis::ALL, Axis::ALL).filter(|(i, j)| i <= j);
    pairs.map(|(i, j)| if i == j { of[i][i].square() } else { 0.5 * (&of[i][j] + &of[j][i]).square() }).sum()
}

impl EddyModel {
    /// The viscosity for a length of 1.
    fn rate(self, gradient: &Tensor) -> Expr {
        let strain = squared_strain(gradient);
        if self == EddyModel::Smagorinsky {
            return sqrt(2.0 * strain);
        }
        let square = tensor(|i, j| Axis::ALL.iter().map(|&k| &gradient[i][k] * &gradient[k][j]).sum());
        let third: Expr = Axis::ALL.iter().map(|&i| (1.0 / 3.0) * &square[i][i]).sum();
        let swirl =
            sqrt(squared_strain(&tensor(|i, j| if i == j { &square[i][i] - &third } else { square[i][j].clone() })));
        // As parts of their sum, their powers stay within the range of f32.
        let size = &strain + &swirl + tiny();
        let [strain, swirl] = [strain, swirl].map(|part| part * (1.0 / &size));
        sqrt(size) * pow(&swirl, 3.0) / (pow(strain, 2.5) + pow(swirl, 2.5) + tiny())
    }
}

impl Incompressible {
    /// The eddy viscosity, which is found once for each step. It is 0 if there is no model.
    pub fn eddy_viscosity(&self) -> Expr {
        self.eddies.map_or(0.0.into(), |_| self.stored_eddy_viscosity().into())
    }

    pub(super) fn eddy_diffusivity(&self) -> Expr {
        self.eddies.map_or(0.0.into(), |eddies| (1.0 / eddies.prandtl) * self.stored_eddy_viscosity())
    }

    fn stored_eddy_viscosity(&self) -> Field {
        self.grid.field("(eddy viscosity)")
    }

    pub(super) fn hold_eddy_viscosity(&self, mut equations: Equations) -> Equations {
        let Some(Eddies { model, constant, .. }) = self.eddies else { return equations };
        let velocity = self.along_axes(|axis| self.velocity(axis).into());
        let gradient = tensor(|of, along| relocate(difference(&velocity[of], along), Location::CENTRE));
        let power = 2.0 / self.grid.dimensions() as f64;
        let area = self
            .grid
            .axes()
            .fold(Expr::from(constant * constant), |area, axis| area * pow(self.grid.spacing(axis), power));

        let field = self.stored_eddy_viscosity();
        for side in self.grid.sides() {
            let own = |kind: Kind| if kind == Kind::Wall { Condition::odd() } else { Condition::even() };
            equations = equations.boundary(&field, side, self.joined(side, Location::CENTRE, |it| own(it.kind)));
        }
        equations.hold(&field, self.outside_bodies(area * model.rate(&gradient)), 1)
    }
}
