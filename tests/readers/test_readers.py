"""Other people's readers must see Rollwave's results the right way round.

The environment variable ROLLWAVE names the program to run; `make test-readers` sets it.
"""

import csv
import json
import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

RANGES = {"x": (0, 2), "y": (-1, 0.5), "z": (3, 4)}
WEIGHTS = {"x": 1, "y": 10, "z": 100}
TIMES = [0, 0.5, 1]
DT = 0.125
TITLE = "Wärme <&> axes"


@dataclass(frozen=True)
class Case:
    """T = x + 10 y + 100 z + t, which tells the axes and the snapshots apart, beside a constant field."""

    cells: tuple[int, ...]
    stretch: float = 0
    precision: str = "f64"

    @property
    def axes(self):
        return "xyz"[: len(self.cells)]

    @property
    def dtype(self):
        return {"f32": np.float32, "f64": np.float64}[self.precision]

    def text(self):
        def line(axis):
            ends = list(RANGES[axis])
            return f"{axis} = {{ range = {ends}, stretch = {self.stretch} }}" if self.stretch else f"{axis} = {ends}"

        lines = "\n".join(map(line, self.axes))
        ramp = " + ".join(f"{WEIGHTS[axis]} * {axis}" for axis in self.axes)
        return f"""title = "{TITLE}"
[grid]
cells = {list(self.cells)}
{lines}
[equations]
T = "1"
c = "0"
[initial]
T = "{ramp}"
c = 7
[boundary]
others = {{ T = "even", c = "even" }}
[numerics]
precision = "{self.precision}"
[time]
end = {TIMES[-1]}
dt = {DT}
integrator = "euler"
[monitor]
level = "mean(c)"
[output]
every = {TIMES[1]}
"""

    def position(self, axis, index):
        s = index / self.cells[self.axes.index(axis)]
        fraction = (1 + np.tanh(self.stretch * (2 * s - 1)) / np.tanh(self.stretch)) / 2 if self.stretch else s
        low, high = RANGES[axis]
        return low + (high - low) * fraction

    def faces(self, axis):
        return self.position(axis, np.arange(self.cells[self.axes.index(axis)] + 1))

    def centres(self, axis):
        """The mean of the stretching map over each cell."""
        nodes, weights = np.polynomial.legendre.leggauss(12)
        cells = np.arange(self.cells[self.axes.index(axis)])
        return self.position(axis, cells[:, None] + (1 + nodes) / 2) @ weights / 2

    def field(self, time):
        return time + sum(np.ix_(*(WEIGHTS[axis] * self.centres(axis) for axis in reversed(self.axes))))

    def assert_values(self, actual, expected):
        assert actual.dtype == self.dtype
        assert actual.shape == expected.shape
        assert_allclose(actual, expected, rtol=0, atol=1e-3 if self.precision == "f32" else 1e-7)


CASES = {
    "1d": Case((11,)),
    "2d": Case((9, 7)),
    "square": Case((7, 7)),
    "3d": Case((9, 7, 5)),
    "cube": Case((5, 5, 5)),
    "stretched": Case((13, 11, 9), stretch=1.5),
    "f32": Case((9, 7, 5), precision="f32"),
}


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES.keys())
def case(request):
    return request.param


@pytest.fixture(scope="module")
def results(case, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "case.toml").write_text(case.text(), encoding="utf-8")
    subprocess.run([os.environ["ROLLWAVE"], "run", folder / "case.toml", "--out", folder / "out"], check=True)
    return folder / "out"


@pytest.fixture(scope="module")
def snapshots(results):
    return list(zip(TIMES, sorted(results.glob("fields_*.h5")), strict=True))


def test_h5py(case, snapshots):
    for time, path in snapshots:
        with h5py.File(path) as file:
            assert set(file) == {"T", "c", "faces", *case.axes}
            assert (file.attrs["time"], file.attrs["step"], file.attrs["format_version"]) == (time, time / DT, 1)
            assert tomllib.loads(file.attrs["case"])["title"] == TITLE
            case.assert_values(file["T"][...], case.field(time))
            for dimension, axis in zip(file["T"].dims, reversed(case.axes), strict=True):
                assert dimension.keys() == [axis]
                assert_allclose(dimension[axis], case.centres(axis), atol=1e-9)
                assert_allclose(file["faces"][axis], case.faces(axis), atol=1e-14)
            assert h5py.h5ds.is_attached(file["c"].id, file["x"].id, len(case.axes) - 1)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray(case, snapshots, engine):
    for time, path in snapshots:
        with xarray.open_dataset(path, engine=engine) as data:
            assert set(data.data_vars) == {"T", "c"}
            assert data.attrs["time"] == time
            assert data["T"].dims == data["c"].dims == tuple(reversed(case.axes))
            case.assert_values(data["T"].values, case.field(time))
            for axis in case.axes:
                assert_allclose(data.coords[axis], case.centres(axis), atol=1e-9)
        with xarray.open_dataset(path, engine=engine, group="faces") as faces:
            for axis in case.axes:
                assert_allclose(faces.coords[axis], case.faces(axis), atol=1e-14)


def test_vtk(case, results):
    reader = vtkXdmfReader()
    reader.SetFileName(str(results / "fields.xdmf"))
    reader.UpdateInformation()
    assert list(reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())) == TIMES

    for time in TIMES:
        reader.UpdateTimeStep(time)
        mesh = reader.GetOutputDataObject(0)
        coordinates = {"x": mesh.GetXCoordinates(), "y": mesh.GetYCoordinates(), "z": mesh.GetZCoordinates()}
        for axis in case.axes:
            assert_allclose(vtk_to_numpy(coordinates[axis]), case.faces(axis), atol=1e-14)
        assert mesh.GetNumberOfCells() == np.prod(case.cells)
        # VTK numbers cells with x fastest.
        case.assert_values(vtk_to_numpy(mesh.GetCellData().GetArray("T")), case.field(time).ravel())
        assert_array_equal(vtk_to_numpy(mesh.GetCellData().GetArray("c")), 7)


@pytest.mark.parametrize("axis", "xyz")
def test_vtk_puts_slices_and_thinned_snapshots_in_their_places(axis, tmp_path):
    case, position = CASES["stretched"], np.mean(RANGES[axis])
    (tmp_path / "case.toml").write_text(case.text() + "stride = 3\ncompression = 'gzip'", encoding="utf-8")
    options = ["--out", tmp_path, "--set", f"output.slices.mid.{axis}={position}"]
    subprocess.run([os.environ["ROLLWAVE"], "run", tmp_path / "case.toml", *options], check=True)
    middle = np.take(case.field(0), case.cells["xyz".index(axis)] // 2, axis="zyx".index(axis))
    for file, expected in ("fields.xdmf", case.field(0)[::3, ::3, ::3]), ("slices/mid.xdmf", middle):
        reader = vtkXdmfReader()
        reader.SetFileName(str(tmp_path / file))
        reader.UpdateTimeStep(0)
        mesh = reader.GetOutputDataObject(0)
        case.assert_values(vtk_to_numpy(mesh.GetCellData().GetArray("T")), expected.ravel())
        assert_allclose(np.reshape(mesh.GetBounds(), (3, 2)).mean(axis=1), np.mean(list(RANGES.values()), axis=1))


def test_vtk_follows_particles(tmp_path):
    tracers = "tracers={ count = 4, x = '0.1 * id', y = -0.5, flow = { x = 1 }, attributes = { tag = '3 * id' } }"
    (tmp_path / "case.toml").write_text(CASES["2d"].text(), encoding="utf-8")
    options = ["--out", tmp_path, "--set", tracers]
    subprocess.run([os.environ["ROLLWAVE"], "run", tmp_path / "case.toml", *options], check=True)
    reader = vtkXdmfReader()
    reader.SetFileName(str(tmp_path / "particles.xdmf"))
    for time in TIMES:
        reader.UpdateTimeStep(time)
        cloud = reader.GetOutputDataObject(0)
        assert_allclose(vtk_to_numpy(cloud.GetPoints().GetData()), [[0.1 * id + time, -0.5, 0] for id in range(4)])
        assert_array_equal(vtk_to_numpy(cloud.GetPointData().GetArray("tag")), [0, 3, 6, 9])


def test_a_file_from_h5py_starts_a_run(tmp_path):
    case, values = CASES["2d"], np.arange(63).reshape(7, 9)
    with h5py.File(tmp_path / "start.h5", "w") as file:
        file.create_dataset("T", data=values, dtype=">i2", compression="gzip")
    (tmp_path / "case.toml").write_text(case.text(), encoding="utf-8")
    options = ["--out", tmp_path / "out", "--set", "initial={ file = 'start.h5', c = 0 }"]
    subprocess.run([os.environ["ROLLWAVE"], "run", tmp_path / "case.toml", *options], check=True)
    with h5py.File(tmp_path / "out/fields_000000.h5") as file:
        assert_array_equal(file["T"], values)


def test_the_example_of_post_processing(results, case):
    script = Path(__file__).parents[2] / "examples/postprocess.py"
    printed = subprocess.run([sys.executable, script, results, "T"], check=True, capture_output=True, text=True).stdout
    level = sum(WEIGHTS[axis] * np.mean(RANGES[axis]) for axis in case.axes)
    assert_allclose(np.loadtxt(printed.splitlines()), [[time, level + time] for time in TIMES], atol=1e-3)


def test_monitor_and_summary(case, results):
    with open(results / "monitor.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["step", "time", "dt", "level"]
    assert [float(row["time"]) for row in (rows[0], rows[-1])] == [TIMES[0], TIMES[-1]]
    assert_allclose([float(row["level"]) for row in rows], 7, rtol=1e-5)

    summary = json.loads((results / "summary.json").read_text())
    assert (summary["status"], summary["steps"], summary["cells"]) == ("finished", TIMES[-1] / DT, np.prod(case.cells))
