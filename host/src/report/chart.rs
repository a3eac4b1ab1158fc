//! The charts that plotters draws, as inline SVG.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::parts::note;

/// plotters rounds to whole units, so a chart is drawn this much larger than it is shown.
const SCALE: u32 = 3;
/// Shades that can be told apart on a light page and on a dark one.
const PALETTE: [RGBColor; 8] = [
    RGBColor(76, 99, 230),
    RGBColor(232, 113, 44),
    RGBColor(18, 160, 140),
    RGBColor(200, 72, 160),
    RGBColor(190, 150, 20),
    RGBColor(52, 164, 224),
    RGBColor(142, 104, 220),
    RGBColor(122, 132, 148),
];
const GREY: RGBColor = PALETTE[7];
/// Past this a value is no point of a chart, and plotters' search for ticks might not end.
const LARGEST: f64 = 1e30;

type Drawing = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub struct Line<'a> {
    /// A place in the palette.
    pub colour: usize,
    pub points: &'a [(f64, f64)],
}

/// A square of a matrix.
pub struct Cell {
    pub row: usize,
    pub column: usize,
    /// From 0 to 1.
    pub strength: f64,
}

/// As CSS writes it.
pub fn colour(place: usize) -> String {
    let RGBColor(red, green, blue) = PALETTE[place % PALETTE.len()];
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Values over epochs.
pub fn lines(lines: &[Line<'_>]) -> Markup {
    let points = |line: &Line<'_>| -> Vec<_> {
        line.points.iter().copied().filter(|(x, y)| x.abs().max(y.abs()) < LARGEST).collect()
    };
    let all: Vec<_> = lines.iter().flat_map(points).collect();
    let epochs = all.iter().map(|point| point.0).fold(1.0, f64::max);
    let values = span(all.iter().map(|point| point.1));
    let largest = values.start.abs().max(values.end.abs());
    let noise = (values.end - values.start) * 1e-6;
    svg((340, 190), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(8 * SCALE)
            .x_label_area_size(16 * SCALE)
            .y_label_area_size(40 * SCALE)
            .build_cartesian_2d(0.0..epochs * 1.01, values)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.2).stroke_width(SCALE))
            .axis_style(TRANSPARENT)
            .label_style(font())
            .x_labels((epochs as usize + 1).min(8))
            .y_labels(6)
            .x_label_formatter(&|&epoch| tick(epoch, epochs))
            .y_label_formatter(&|&value| {
                tick(if value.abs() < noise { 0.0 } else { value }, largest)
            })
            .draw()?;
        for line in lines {
            let (points, colour) = (points(line), PALETTE[line.colour % PALETTE.len()].mix(0.85));
            let dots = if points.len() <= 12 { 5 * SCALE / 2 } else { 0 };
            let style = colour.filled().stroke_width(5 * SCALE / 3);
            chart.draw_series(LineSeries::new(points, style).point_size(dots))?;
        }
        Ok(())
    })
}

/// A matrix of `side`² cells, each of which stands for `classes_in_a_cell` classes each way.
pub fn matrix(side: usize, classes_in_a_cell: usize, cells: impl Iterator<Item = Cell>) -> Markup {
    let end = (side * classes_in_a_cell) as f64;
    svg((480, 480), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(10 * SCALE)
            .top_x_label_area_size(18 * SCALE)
            .y_label_area_size(30 * SCALE)
            .build_cartesian_2d(0.0..end, end..0.0)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.15).stroke_width(SCALE))
            .axis_style(TRANSPARENT)
            .label_style(font())
            .x_label_formatter(&|&class| tick(class, 1.0))
            .y_label_formatter(&|&class| tick(class, 1.0))
            .draw()?;
        let frame = GREY.mix(0.4).stroke_width(SCALE);
        chart.draw_series([Rectangle::new([(0.0, 0.0), (end, end)], frame)])?;
        chart.draw_series(cells.map(|Cell { row, column, strength }| {
            let corner = |by| [column, row].map(|at| ((at + by) * classes_in_a_cell) as f64).into();
            let colour = PALETTE[usize::from(row != column)];
            let opacity = (30.0 + 70.0 * strength).round() / 100.0;
            Rectangle::new([corner(0), corner(1)], colour.mix(opacity).filled())
        }))?;
        Ok(())
    })
}

fn svg(
    (width, height): (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend<'_>, Shift>) -> Drawing,
) -> Markup {
    let (mut text, size) = (String::new(), (width * SCALE, height * SCALE));
    let drawn = draw(&SVGBackend::with_string(&mut text, size).into_drawing_area());
    match drawn {
        Ok(()) => html! { (PreEscaped(text)) },
        Err(why) => note(&format!("This chart cannot be drawn: {why}.")),
    }
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 14 * SCALE).into_font().color(&GREY)
}

/// From the least value to the greatest, with a margin. It is never empty.
pub fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.filter(|it| it.abs() < LARGEST).map(|value| (value, value));
    let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs()).max(1e-9);
    let margin = if high - low > 1e-6 * size { 0.06 * (high - low) } else { 0.5 * size };
    low - margin..high + margin
}

/// Without the noise in its last digits, in the notation that suits the `largest` on its axis.
fn tick(value: f64, largest: f64) -> String {
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-2..1e6).contains(&largest);
    if is_plain { (value + 0.0).to_string() } else { format!("{value:e}") }
}

#[cfg(test)]
mod tests {
    use host_random::Seed;

    use super::*;

    #[test]
    fn any_values_give_a_small_chart() {
        let odd = [0.0, -0.0, 1.0, 1.0 + 1e-15, -3.5, 1e-300, 1e-9, 9e29, f64::MAX, f64::NAN];
        let mut draws = Seed::new(1).draws();
        for _ in 0..300 {
            let count = draws.below(4);
            let mut value = || odd[draws.below(odd.len())];
            let points: Vec<_> = (0..count).map(|_| (value(), value())).collect();
            let chart = lines(&[Line { colour: 9, points: &points }]).into_string();
            let is_whole = chart.starts_with("<svg") && chart.ends_with("</svg>\n");
            assert!(is_whole && chart.len() < 10_000 && !chart.contains("NaN"), "{points:?}");
        }
    }

    #[test]
    fn ticks_are_short() {
        let ticks = [0.1 + 0.2, -0.0, 20.0, 0.000_25, 3e7].map(|value| tick(value, value));
        assert_eq!(ticks, ["0.3", "0", "20", "2.5e-4", "3e7"]);
        assert_eq!([9e-4, 1e-3].map(|value| tick(value, 1e-3)), ["9e-4", "1e-3"]);
    }
}
