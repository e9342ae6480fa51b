"""The exact solution of the Riemann problem for a gas with γ = 1.4."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from runs import Array

GAMMA = 1.4


@dataclass(frozen=True)
class State:
    rho: float
    u: float
    p: float

    @property
    def sound(self) -> float:
        return float(np.sqrt(GAMMA * self.p / self.rho))

    def mirrored(self) -> "State":
        return State(self.rho, -self.u, self.p)

    def behind(self, p: float) -> "State":
        """The state that a wave leaves at the pressure `p`, as it runs to the left through this one."""
        if p > self.p:
            mass_flux = np.sqrt(self.rho * ((GAMMA + 1) * p + (GAMMA - 1) * self.p) / 2)
            return State(1 / (1 / self.rho - (p - self.p) / mass_flux**2), self.u - (p - self.p) / mass_flux, p)
        slowing = 1 - (p / self.p) ** ((GAMMA - 1) / (2 * GAMMA))
        return State(self.rho * (p / self.p) ** (1 / GAMMA), self.u + 2 * self.sound * slowing / (GAMMA - 1), p)

    def tail(self, p: float) -> float:
        """The speed of that wave's end."""
        star = self.behind(p)
        return (star.rho * star.u - self.rho * self.u) / (star.rho - self.rho) if p > self.p else star.u - star.sound

    def at(self, speed: float, p: float) -> "State":
        """The state on the ray x / t = `speed`, to the left of the contact."""
        if speed >= self.tail(p):
            return self.behind(p)
        if p > self.p or speed <= self.u - self.sound:
            return self
        sound = (2 * self.sound + (GAMMA - 1) * (self.u - speed)) / (GAMMA + 1)
        return self.behind(self.p * (sound / self.sound) ** (2 * GAMMA / (GAMMA - 1)))


def star_pressure(left: State, right: State) -> float:
    return float(brentq(lambda p: left.behind(p).u + right.mirrored().behind(p).u, 1e-12, 1e12, maxiter=500))


def solution(left: State, right: State, speeds: Array) -> dict[str, Array]:
    """rho, u and p on each ray."""
    p = star_pressure(left, right)
    states = [left.at(s, p) if s < left.behind(p).u else right.mirrored().at(-s, p).mirrored() for s in speeds]
    return {name: np.array([getattr(state, name) for state in states]) for name in ("rho", "u", "p")}
