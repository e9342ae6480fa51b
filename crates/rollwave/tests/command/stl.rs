//! Bodies from STL files, as CAD tools write them.

use itertools::{Itertools, iproduct};

use crate::support::{Desk, Reply, assert_below, run};

const CASE: &str = r#"
    grid = { cells = [25, 19, 17], x = [-1, 2], y = [-1, 1.3], z = [-1, 1.1], periodic = ["z"] }
    incompressible = { kinematic_viscosity = 0.05 }
    boundary = { x_min = { type = "inflow", u = 1 }, x_max = "outflow", others = "slip" }
    bodies = { gem = { stl = "gem.stl" } }
    time = { end = 0.5 }
    monitor = { drag = "force_x(gem)", lift = "force_y(gem)" }
"#;
const PLANE: &str = "grid={ cells = [49, 39], x = [-1, 2], y = [-1, 1.3] }";

type Triangle = [[f32; 3]; 3];

/// An octahedron, with half of its faces wound the wrong way.
fn gem() -> Vec<Triangle> {
    let ends = [-0.625, 0.625];
    iproduct!(ends, ends, ends).map(|(x, y, z)| [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]]).collect()
}

fn text(triangles: &[Triangle], normal: &str) -> String {
    let facet = |triangle: &Triangle| {
        let corners = triangle.iter().map(|[x, y, z]| format!("   vertex {x:e} {y:e}\t{z:e}\n")).join("");
        format!(" facet normal {normal}\n  outer loop\n{corners}  endloop\n endfacet\n")
    };
    format!("solid a gem\n{}endsolid a gem\n", triangles.iter().map(facet).join(""))
}

fn binary(triangles: &[Triangle], header: &str) -> Vec<u8> {
    let record = |triangle: &Triangle| {
        [0.0; 3].iter().chain(triangle.as_flattened()).flat_map(|it| it.to_le_bytes()).chain([0, 0]).collect_vec()
    };
    let count = (triangles.len() as u32).to_le_bytes();
    format!("{header:80}").bytes().chain(count).chain(triangles.iter().flat_map(record)).collect()
}

fn call(file: impl AsRef<[u8]>, settings: &[&str]) -> (Reply, Desk) {
    let desk = Desk::with(CASE);
    std::fs::write(desk.path("gem.stl"), file).unwrap();
    (desk.call("run case.toml", settings), desk)
}

#[track_caller]
fn forces(file: impl AsRef<[u8]>, settings: &[&str]) -> [f64; 2] {
    let (reply, desk) = call(file, settings);
    reply.expect(0, &[]);
    let results = desk.results("out/case");
    ["drag", "lift"].map(|name| results.last(name))
}

#[test]
fn every_way_of_writing_a_surface_gives_one_flow() {
    let (clean, halves) = (text(&gem(), "1 0 0"), gem().chunks(4).map(|half| text(half, "0 0 0")).join(""));
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.to_uppercase(),
        format!("\u{feff}{clean}\n\n"),
        text(&gem(), "nan -1.#IND 0"),
        halves,
    ];
    let files = texts.map(Vec::from).into_iter().chain(["", "solid gem"].map(|header| binary(&gem(), header)));
    let expected = forces(&clean, &[]);
    files.for_each(|file| assert_eq!(forces(file, &[]), expected));
}

#[test]
fn a_surface_acts_as_its_formula_once_it_is_scaled_and_turned_and_moved() {
    let placed = "bodies.gem={ stl = 'gem.stl', scale = [1.2, 0.6, 1], rotate = { axis = 'z', degrees = -20, about = [0.5, 0, 0] }, translate = [0.2, 0.1, 0] }";
    let formula = [
        "constants={ c = 'cos(pi / 9)', s = 'sin(pi / 9)' }",
        "derived={ along = '0.5 + c * (x - 0.7) - s * (y - 0.1)', up = 's * (x - 0.7) + c * (y - 0.1)' }",
    ];
    for (grid, depth) in [(PLANE, "0"), ("grid.cells=[41,33,29]", "abs(z)")] {
        let distance = format!("bodies.gem={{ distance = 'abs(along) / 1.2 + abs(up) / 0.6 + {depth} - 0.625' }}");
        let expected = run(CASE, &[grid, formula[0], formula[1], &distance]);
        for (got, name) in forces(binary(&gem(), ""), &[grid, placed]).into_iter().zip(["drag", "lift"]) {
            assert_below(got / expected.last(name) - 1.0, 0.03);
        }
    }
}

#[test]
fn solids_that_overlap_add_up_however_they_are_wound_and_a_hollow_stays() {
    let moved =
        |size: f32, by: f32| gem().into_iter().map(move |it| it.map(|[x, y, z]| [size * x + by, size * y, size * z]));
    let area = |other: Vec<Triangle>| {
        let settings = [PLANE, "monitor={ drag = '6.9 - integral(1)', lift = 0 }", "time.end=0"];
        forces(binary(&[gem(), other].concat(), ""), &settings)[0]
    };
    // In the plane, each is a square with diagonals of 1.25.
    assert_below(area(moved(1.0, 0.25).collect()) - (2.0 * 1.25 * 1.25 - 1.0) / 2.0, 0.02);
    assert_below(area(moved(0.5, 0.0).collect()) - 0.75 * 1.25 * 1.25 / 2.0, 0.02);
}

#[test]
fn a_broken_surface_is_refused_by_name() {
    let (whole, words) = (binary(&gem(), "solid"), text(&gem(), "0 0 1"));
    let refusals: [(&[u8], &str); 7] = [
        (&binary(&gem()[1..], ""), "open"),
        (&whole[..whole.len() - 30], "truncated"),
        (&words.as_bytes()[..words.len() / 2], "truncated"),
        (&binary(&[], ""), "no triangles"),
        (&words.replacen("6.25e-1", "6,25", 1).into_bytes(), "not a valid STL"),
        (b"<html>", "not a valid STL"),
        (b"", "not a valid STL"),
    ];
    for (file, cause) in refusals {
        call(file, &[]).0.expect(2, &["gem.stl", cause]);
    }
    call("", &["bodies.gem.stl=absent.stl"]).0.expect(2, &["absent.stl"]);
    call(&whole, &["bodies.gem.scale=0.001"]).0.expect(2, &["covers no cell", "units"]);
}
