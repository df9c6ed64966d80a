//! The cactus and scatter plots, as SVG. They can be read in greyscale and by the colour-blind.

use std::f64::consts::TAU;

use anyhow::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::element::{ComposedElement, DashedPathElement};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

use super::summary::VIRTUAL_BEST;
use crate::bench::{Answer, Table};
use crate::source::one_line;

/// Plotters rounds to whole units, so a plot is drawn this many times its size.
const UNIT: i32 = 8;

const CACTUS_SIZE: (i32, i32) = (560, 420);
const SCATTER_SIZE: (i32, i32) = (440, 440);

/// After Okabe and Ito.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(90, 60, 150),
];
const INK: RGBColor = RGBColor(30, 30, 30);
const GUIDE: RGBColor = RGBColor(140, 140, 140);
const GRID: RGBColor = RGBColor(228, 228, 228);

/// Markers are regular polygons: their sides, how far they are turned, and what makes them look
/// equally large.
const SHAPES: [(u32, f64, f64); 5] =
    [(16, 0.0, 1.0), (3, 0.0, 1.35), (4, 0.125, 1.25), (4, 0.0, 1.3), (3, 0.5, 1.35)];

/// The most corners and markers on a curve, and the most characters of a name.
const CORNERS: usize = 1000;
const MARKERS: usize = 12;
const NAME_LENGTH: usize = 40;

/// The radius and the opacity of a point in a scatter plot.
const POINT: (f64, f64) = (3.0, 0.65);

/// A scatter plot of more tasks than this is thinned more.
const CROWD: usize = 5000;

/// Shorter times are drawn as this.
const LEAST_SECONDS: f64 = 1e-4;

type Pixel = (i32, i32);
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// For each back end, how many tasks it solves if each may take a given time.
pub fn cactus(table: &Table) -> Result<String> {
    let sorted = |times: Vec<f64>| times.into_iter().sorted_by(f64::total_cmp).collect_vec();
    let own = |column| {
        table.rows.iter().filter_map(|row| Some(row.solved(column)?.wall_seconds)).collect()
    };
    let curves = (0..table.columns()).map(|column| sorted(own(column))).collect_vec();
    let best = sorted(table.rows.iter().filter_map(|row| row.best_seconds()).collect());
    let (floor, limit) = range(table);
    let points = |times: &[f64], most: usize| {
        // Counting back keeps the last point, which gives the number solved.
        let step = best.len().div_ceil(most).max(1);
        let counted =
            times.iter().enumerate().map(|(before, time)| (before + 1, time.clamp(floor, limit)));
        counted.rev().step_by(step).rev().collect_vec()
    };
    draw(CACTUS_SIZE, |area| {
        let width = best.len() + best.len() / 30 + 1;
        let mut chart =
            frame(area, 12).build_cartesian_2d(0..width, (floor..limit * 1.001).log_scale())?;
        let mut mesh = chart.configure_mesh();
        style(&mut mesh).x_desc("Tasks solved").y_desc("Wall-clock time for each task (s)");
        mesh.y_label_formatter(&tick).draw()?;
        for (column, (times, solver)) in curves.iter().zip(&table.backends).enumerate() {
            let line = COLOURS[column % COLOURS.len()].stroke_width(size(1.5));
            chart.draw_series(LineSeries::new(points(times, CORNERS), line))?;
            let markers = points(times, MARKERS).into_iter().map(|at| marker(at, column, 3.2, 1.0));
            let key = move |(x, y)| marker((x + 10 * UNIT, y), column, 3.2, 1.0);
            chart
                .draw_series(markers)?
                .label(format!("{} ({})", name(&solver.name), times.len()))
                .legend(key);
        }
        if table.columns() > 1 {
            let line = INK.stroke_width(size(1.0));
            let dashed = |points| DashedLineSeries::new(points, 4 * UNIT, 3 * UNIT, line);
            let key = move |(x, y)| {
                DashedPathElement::new(
                    [(x + UNIT, y), (x + 20 * UNIT, y)],
                    4 * UNIT,
                    3 * UNIT,
                    line,
                )
            };
            chart
                .draw_series(dashed(points(&best, CORNERS)))?
                .label(format!("{VIRTUAL_BEST} ({})", best.len()))
                .legend(key);
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .margin(8 * UNIT)
            .legend_area_size(26 * UNIT);
        Ok(legend.label_font(font(13.0)).background_style(WHITE.mix(0.85)).draw()?)
    })
}

/// The times of the back ends at two positions on each task, against each other.
pub fn scatter(table: &Table, pair: [usize; 2]) -> Result<String> {
    let names = pair.map(|column| format!("{} (s)", name(&table.backends[column].name)));
    let (svg, _) = scatter_frame(table, names, |area, axes| {
        let points = table.rows.iter().filter_map(|row| {
            let runs = pair.map(|column| row.solved(column));
            let answer = runs.into_iter().flatten().next()?.answer;
            let kind = usize::from(!matches!(answer, Answer::Proved | Answer::Sat));
            // A task that one of them cannot take says nothing about their speed.
            pair.iter()
                .all(|column| row.was_tried(*column))
                .then(|| (axes.place(runs.map(|run| Some(run?.wall_seconds))), kind))
        });
        for (at, kind) in points.unique_by(|((x, y), kind)| (x / axes.grid, y / axes.grid, *kind)) {
            area.draw(&marker(at, kind, POINT.0, POINT.1))?;
        }
        Ok(())
    })?;
    Ok(svg)
}

/// Where times go in a scatter plot.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Axes {
    /// The least time, and the one at which unsolved tasks are drawn.
    times: [f64; 2],
    /// The points for those times on both axes.
    corners: [Pixel; 2],
    /// Of the points in a square of this size, which would cover each other, one is drawn.
    grid: i32,
}

impl Axes {
    fn place(self, [x, y]: [Option<f64>; 2]) -> Pixel {
        let Self { times: [floor, unsolved], corners: [low, high], .. } = self;
        let along = |time: Option<f64>, from: i32, to: i32| {
            let share =
                time.map_or(1.0, |time| (time / floor).log(unsolved / floor).clamp(0.0, 1.0));
            from + (share * f64::from(to - from)) as i32
        };
        (along(x, low.0, high.0), along(y, low.1, high.1))
    }
}

/// A scatter plot whose points `fill` draws.
pub(super) fn scatter_frame(
    table: &Table,
    [across, up]: [String; 2],
    fill: impl FnOnce(&Area, Axes) -> Result<()>,
) -> Result<(String, Axes)> {
    let (floor, limit) = range(table);
    let [unsolved, top] = [0.04, 0.08].map(|share| limit * (limit / floor).powf(share));
    let mut axes = Axes::default();
    let svg = draw(SCATTER_SIZE, |area| {
        let axis = || (floor..top).log_scale();
        let mut chart = frame(area, 28).build_cartesian_2d(axis(), axis())?;
        let within = |time: &f64| if *time > limit * 1.001 { String::new() } else { tick(time) };
        let mut mesh = chart.configure_mesh();
        style(&mut mesh)
            .x_desc(across)
            .y_desc(up)
            .x_label_formatter(&within)
            .y_label_formatter(&within)
            .draw()?;
        let band = [[(floor, limit), (top, top)], [(limit, floor), (top, top)]];
        chart.draw_series(
            band.map(|corners| Rectangle::new(corners, RGBColor(242, 242, 242).filled())),
        )?;
        let guide = GUIDE.stroke_width(size(0.8));
        chart.draw_series(LineSeries::new(
            [(floor, limit), (limit, limit), (limit, floor)],
            guide,
        ))?;
        chart.draw_series(LineSeries::new([(floor, floor), (limit, limit)], guide))?;
        for tenfold in [
            [(floor, floor * 10.0), (limit / 10.0, limit)],
            [(floor * 10.0, floor), (limit, limit / 10.0)],
        ] {
            chart.draw_series(DashedLineSeries::new(tenfold, 2 * UNIT, 3 * UNIT, guide))?;
        }
        let corners = [floor, unsolved].map(|time| chart.backend_coord(&(time, time)));
        let grid = if table.rows.len() > CROWD { 3 * UNIT } else { UNIT };
        axes = Axes { times: [floor, unsolved], corners, grid };
        let caption = font(13.0).pos(Pos::new(HPos::Left, VPos::Center));
        let key = |place: i32| (corners[0].0 + place * UNIT, 14 * UNIT);
        for (kind, place, words) in [(0, 4, "proved, sat"), (1, 112, "refuted, unsat")] {
            area.draw(&marker(key(place), kind, POINT.0, POINT.1))?;
            area.draw(&Text::new(words, key(place + 9), &caption))?;
        }
        let (x, y) = key(240);
        area.draw(&Rectangle::new(
            [(x - 5 * UNIT, y - 5 * UNIT), (x + 5 * UNIT, y + 5 * UNIT)],
            GRID.filled(),
        ))?;
        area.draw(&Text::new("not solved", key(251), &caption))?;
        fill(area, axes)
    })?;
    Ok((svg, axes))
}

/// A time just below a power of ten, so that the axis shows that, and below every solved time;
/// and the time limit.
fn range(table: &Table) -> (f64, f64) {
    let limit = table.limits.wall_seconds.max(LEAST_SECONDS * 10.0);
    let least = table.rows.iter().filter_map(|row| row.best_seconds()).fold(limit / 10.0, f64::min);
    (0.999 * 10f64.powf(least.max(LEAST_SECONDS).log10().floor()), limit)
}

fn draw((width, height): (i32, i32), paint: impl FnOnce(&Area) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    let [large_width, large_height] = [width, height].map(|length| (length * UNIT) as u32);
    {
        let area =
            SVGBackend::with_string(&mut svg, (large_width, large_height)).into_drawing_area();
        area.fill(&WHITE)?;
        paint(&area)?;
        area.present()?;
    }
    let drawn = format!("width=\"{large_width}\" height=\"{large_height}\"");
    Ok(svg.replacen(&drawn, &format!("width=\"{width}\" height=\"{height}\""), 1))
}

fn frame<'a, 'b>(area: &'a Area<'b>, top: i32) -> ChartBuilder<'a, 'a, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(6 * UNIT).margin_top(top * UNIT).margin_right(16 * UNIT);
    builder.x_label_area_size(42 * UNIT).y_label_area_size(58 * UNIT);
    builder
}

fn style<'m, 'a, 'b, 'c, X: Ranged, Y: Ranged>(
    mesh: &'m mut plotters::chart::MeshStyle<'a, 'b, X, Y, SVGBackend<'c>>,
) -> &'m mut plotters::chart::MeshStyle<'a, 'b, X, Y, SVGBackend<'c>> {
    mesh.label_style(font(12.0))
        .axis_desc_style(font(14.0))
        .axis_style(INK.stroke_width(size(0.8)));
    mesh.bold_line_style(GRID.stroke_width(size(0.6)))
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .set_all_tick_mark_size(4 * UNIT);
    mesh.x_labels(9).y_labels(9)
}

fn marker<At, Backend: DrawingBackend>(
    at: At,
    series: usize,
    radius: f64,
    opacity: f64,
) -> ComposedElement<At, Backend, Polygon<Pixel>, EmptyElement<Pixel, Backend>> {
    let (sides, turn, stretch) = SHAPES[series % SHAPES.len()];
    let corners = (0..sides).map(|corner| {
        let (sine, cosine) = (TAU * (f64::from(corner) / f64::from(sides) + turn)).sin_cos();
        let reach = radius * stretch * f64::from(UNIT);
        ((sine * reach).round() as i32, (-cosine * reach).round() as i32)
    });
    let fill = COLOURS[series % COLOURS.len()].mix(opacity).filled();
    // Plotters exports no name for the type of a composition of fewer parts.
    EmptyElement::at(at) + Polygon::new(corners.collect_vec(), fill) + EmptyElement::at((0, 0))
}

fn size(points: f64) -> u32 {
    (points * f64::from(UNIT)) as u32
}

fn font(points: f64) -> TextStyle<'static> {
    // Plotters' SVG makes text smaller than it is asked to, by this factor.
    ("Helvetica, Arial, sans-serif", size(points * 1.24)).into_font().color(&INK)
}

fn tick(seconds: &f64) -> String {
    format!("{seconds:.4}").trim_end_matches('0').trim_end_matches('.').into()
}

fn name(name: &str) -> String {
    let name = one_line(name);
    match name.char_indices().nth_back(NAME_LENGTH) {
        // Names that are paths differ at their ends.
        Some((cut, _)) => format!("…{}", &name[cut..]),
        None => name,
    }
}
