//! The bar chart of `rollwave bench`.

use std::error::Error;
use std::fs;
use std::path::Path;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use rollwave::prelude::Strategy;

use super::bench::{Report, figure};

const STRATEGY: RGBColor = RGBColor(0x44, 0x77, 0xaa);
const AUTO: RGBColor = RGBColor(0x22, 0x88, 0x33);
const VARIANT: RGBColor = RGBColor(0xbb, 0xbb, 0xbb);
const CEILING: RGBColor = RGBColor(0xcc, 0x33, 0x11);

pub fn write(report: &Report, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut svg = String::new();
    draw(report, SVGBackend::with_string(&mut svg, (760, 130 + 32 * report.rows.len() as u32)).into_drawing_area())?;
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, svg)?)
}

fn draw(report: &Report, area: DrawingArea<SVGBackend, plotters::coord::Shift>) -> Result<(), Box<dyn Error>> {
    let (rows, text) = (&report.rows, |size| TextStyle::from((rollwave::io::font(), size)));
    let ceiling = rows[0].gcell_per_s / rows[0].share_of_copy;
    let widest = rows.iter().map(|row| row.gcell_per_s).fold(ceiling, f64::max);
    area.fill(&WHITE)?;
    let area =
        area.titled(&report.case, text(22))?.titled(&format!("{} ({})", report.backend, report.device), text(16))?;

    // The first bar is at the top, and the ceiling's label is above it.
    let mut chart = ChartBuilder::on(&area)
        .margin(10)
        .margin_left(120)
        .x_label_area_size(44)
        .build_cartesian_2d(0.0..1.12 * widest, rows.len() as f64 - 0.4..-1.1)?;
    chart.configure_mesh().disable_y_mesh().max_light_lines(0).label_style(text(15)).x_desc("Gcell/s").draw()?;
    let label = |words: String, at: (f64, f64), side: HPos, colour: &'static RGBColor| {
        let (gap, style) = (if matches!(side, HPos::Left) { 6 } else { -6 }, text(16).color(colour));
        EmptyElement::at(at) + Text::new(words, (gap, 0), style.pos(Pos::new(side, VPos::Center)))
    };
    let plot = chart.plotting_area();
    for (row, place) in rows.iter().zip((0..).map(f64::from)) {
        let colour = match row.name {
            name if name == Strategy::Auto.name() => AUTO,
            name if name == row.strategy => STRATEGY,
            _ => VARIANT,
        };
        plot.draw(&Rectangle::new([(0.0, place - 0.35), (row.gcell_per_s, place + 0.35)], colour.filled()))?;
        plot.draw(&label(row.name.into(), (0.0, place), HPos::Right, &BLACK))?;
        plot.draw(&label(figure(row.gcell_per_s), (row.gcell_per_s, place), HPos::Left, &BLACK))?;
    }

    plot.draw(&PathElement::new([(ceiling, -1.1), (ceiling, rows.len() as f64 - 0.4)], CEILING))?;
    let (words, side) = (
        format!("one update a pass, at {} GB/s", figure(report.copy_gb_per_s)),
        if ceiling < 0.5 * widest { HPos::Left } else { HPos::Right },
    );
    plot.draw(&label(words, (ceiling, -0.8), side, &CEILING))?;
    Ok(area.present()?)
}
