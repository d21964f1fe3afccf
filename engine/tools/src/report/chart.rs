//! Draws charts as SVG.
//!
//! The axes are fitted to the data, and any data gives a valid chart. Values that are not finite are left out, and an
//! axis whose data has no extent gets a default range. Each chart is drawn at two widths, and the page's style shows the
//! one that suits the screen, because a wide chart that is shrunk to fit a phone has unreadable text.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDE: Size = Size { width: 920, height: 300, x_labels: 10, y_label_width: 84 };
/// This fills a screen of 390 px, less the page's margins.
const NARROW: Size = Size { width: 358, height: 260, x_labels: 5, y_label_width: 74 };
const BAR_ROW_HEIGHT: u32 = 28;
/// These colours are from Okabe and Ito's palette, and stay distinct under colour blindness.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// The parts of a bar share one hue, and each is paler than the one before.
const SHADES: [RGBColor; 3] = [RGBColor(0, 84, 140), RGBColor(76, 156, 212), RGBColor(190, 220, 240)];
const LIMIT: RGBColor = RGBColor(198, 40, 40);
const TEXT_COLOUR: RGBColor = RGBColor(70, 80, 94);
const GRID: RGBColor = RGBColor(228, 232, 237);
const FONT: (&str, u32) = ("sans-serif", 16);
/// A line of up to this many points is thicker, and has a dot on each.
const MAX_DOTTED_POINTS: usize = 32;
/// Larger values are not drawn. This is far above any real measurement, and far below where the axis arithmetic
/// overflows.
const MAX_VALUE: f64 = 1e15;

type Plot<'a, 'svg> = ChartContext<'a, SVGBackend<'svg>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// The dimensions of a chart, in pixels.
#[derive(Clone, Copy)]
struct Size {
    width: u32,
    height: u32,
    /// The greatest number of labels on the X axis.
    x_labels: usize,
    y_label_width: u32,
}

struct Axis<'a> {
    label: &'a str,
    range: Range<f64>,
    /// Whether the axis has numbered ticks. If not, the chart's contents label it.
    is_numeric: bool,
}

impl<'a> Axis<'a> {
    fn numeric(label: &'a str, range: Range<f64>) -> Self {
        Self { label, range, is_numeric: true }
    }

    /// Returns an axis on which each of `count` categories is one unit long.
    fn of_categories(label: &'a str, count: usize) -> Self {
        Self { label, range: 0.0..count.max(1) as f64, is_numeric: false }
    }
}

/// One line of a line chart.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// The line's name in the legend.
    pub name: &'a str,
    /// The `(x, y)` points, in the order in which they are joined.
    pub points: Vec<(f64, f64)>,
}

/// The columns of one colour in a column chart.
#[derive(Clone, Debug)]
pub struct Columns<'a> {
    /// Their name in the legend.
    pub name: &'a str,
    /// The value in each group, where there is one.
    pub values: Vec<Option<f64>>,
}

/// One row of a bar chart.
#[derive(Clone, Copy, Debug)]
pub struct Bar<'a> {
    /// The bar's label.
    pub name: &'a str,
    /// The values at which the bar's three parts end, in ascending order.
    pub ends: [f64; 3],
}

/// A value to compare with, drawn as a dashed red line.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    /// The limit's name in the legend.
    pub name: &'a str,
    /// The value at which the line is drawn.
    pub value: f64,
}

/// A drawn chart, ready for [`Page::chart`](super::Page::chart).
#[derive(Clone, Debug)]
pub struct Chart {
    pub(super) wide_svg: String,
    pub(super) narrow_svg: String,
    pub(super) legend: Vec<(String, Swatch)>,
}

/// The sample that a legend shows beside a name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Swatch {
    Colour(RGBColor),
    Cross,
}

impl Chart {
    /// Draws lines on shared axes, with the first line on top. The Y axis includes 0 and the limit. Each of the points in
    /// `crosses` is marked with a red cross.
    pub fn lines(
        x_label: &str,
        y_label: &str,
        lines: &[Line],
        crosses: Option<&Line>,
        limit: Option<Limit>,
    ) -> Result<Self> {
        let points = || lines.iter().chain(crosses).flat_map(|line| &line.points);
        let x = Axis::numeric(x_label, axis_range(points().map(|point| point.0)));
        let y_values = points().map(|point| point.1).chain(limit.map(|limit| limit.value));
        let y = Axis::numeric(y_label, axis_range_from_zero(y_values));
        let mut chart = Self::draw(&x, &y, None, |plot| {
            if let Some(Limit { value, .. }) = limit {
                draw_dashed_line(plot, [(x.range.start, value), (x.range.end, value)])?;
            }
            for (index, line) in lines.iter().enumerate().rev() {
                let colour = PALETTE[index % PALETTE.len()];
                let (stroke, dot) = if line.points.len() <= MAX_DOTTED_POINTS { (2, 3) } else { (1, 0) };
                let style = colour.filled().stroke_width(stroke);
                plot.draw_series(LineSeries::new(line.drawable_points(), style).point_size(dot))?;
            }
            let crossed = crosses.into_iter().flat_map(Line::drawable_points);
            plot.draw_series(crossed.map(|point| Cross::new(point, 6, LIMIT.stroke_width(2))))?;
            Ok(())
        })?;
        chart.add_legend(lines.iter().map(|line| line.name).zip(PALETTE.into_iter().cycle()), limit);
        if let Some(crosses) = crosses {
            chart.legend.push((crosses.name.to_owned(), Swatch::Cross));
        }
        Ok(chart)
    }

    /// Draws a group of columns for each of `groups`, with one column from each of `series`. Unlike lines, columns with
    /// equal values do not hide each other.
    pub fn columns(x_label: &str, y_label: &str, groups: &[String], series: &[Columns]) -> Result<Self> {
        let x = Axis::of_categories(x_label, groups.len());
        let values = series.iter().flat_map(|columns| columns.values.iter().flatten().copied());
        let y = Axis::numeric(y_label, axis_range_from_zero(values));
        let width = 0.8 / series.len() as f64;
        let mut chart = Self::draw(&x, &y, None, |plot| {
            for (group, name) in groups.iter().enumerate() {
                draw_label(plot, name, (group as f64 + 0.5, y.range.start), (0, 8), HPos::Center, VPos::Top)?;
                for (index, columns) in series.iter().enumerate() {
                    let Some(&Some(value)) = columns.values.get(group) else { continue };
                    let left = group as f64 + 0.1 + index as f64 * width;
                    let colour = PALETTE[index % PALETTE.len()];
                    draw_column(plot, left..left + width, value, colour)?;
                }
            }
            Ok(())
        })?;
        chart.add_legend(series.iter().map(|columns| columns.name).zip(PALETTE.into_iter().cycle()), None);
        Ok(chart)
    }

    /// Draws horizontal bars that start at 0, with the first at the top. Each has three parts. The axis includes the
    /// limit.
    pub fn bars(x_label: &str, parts: [&str; 3], bars: &[Bar], limit: Option<Limit>) -> Result<Self> {
        let values = bars.iter().flat_map(|bar| bar.ends).chain(limit.map(|limit| limit.value));
        let x = Axis::numeric(x_label, axis_range_from_zero(values));
        let y = Axis::of_categories("", bars.len());
        let rows = y.range.end;
        let mut chart = Self::draw(&x, &y, Some(60 + BAR_ROW_HEIGHT * rows as u32), |plot| {
            for (row, bar) in bars.iter().enumerate() {
                let middle = rows - row as f64 - 0.5;
                let parts = bar.ends.into_iter().zip(SHADES).rev().filter(|&(end, _)| is_drawable(end));
                plot.draw_series(parts.map(|(end, shade)| {
                    Rectangle::new([(0.0, middle - 0.33), (end, middle + 0.33)], shade.filled())
                }))?;
                draw_label(plot, bar.name, (0.0, middle), (-6, 0), HPos::Right, VPos::Center)?;
            }
            if let Some(Limit { value, .. }) = limit {
                draw_dashed_line(plot, [(value, 0.0), (value, rows)])?;
            }
            Ok(())
        })?;
        chart.add_legend(parts.into_iter().zip(SHADES), limit);
        Ok(chart)
    }

    /// Draws counts in bins of equal width that start at 0. The limit is shown only if it lies within the bins.
    pub fn histogram(
        x_label: &str,
        y_label: &str,
        bin_width: f64,
        counts: &[u64],
        limit: Option<Limit>,
    ) -> Result<Self> {
        let x = Axis::numeric(x_label, axis_range((0..=counts.len()).map(|edge| edge as f64 * bin_width)));
        let y = Axis::numeric(y_label, axis_range_from_zero(counts.iter().map(|&count| count as f64)));
        let limit = limit.filter(|limit| x.range.contains(&limit.value));
        let mut chart = Self::draw(&x, &y, None, |plot| {
            for (bin, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                let left = bin as f64 * bin_width;
                draw_column(plot, left..left + 0.9 * bin_width, count as f64, PALETTE[0])?;
            }
            if let Some(Limit { value, .. }) = limit {
                draw_dashed_line(plot, [(value, 0.0), (value, y.range.end)])?;
            }
            Ok(())
        })?;
        chart.add_legend([], limit);
        Ok(chart)
    }

    /// Draws the axes and then `contents`, at both widths. `height` replaces the usual height.
    fn draw(
        x: &Axis,
        y: &Axis,
        height: Option<u32>,
        contents: impl Fn(&mut Plot) -> Result<()>,
    ) -> Result<Self> {
        let svg =
            |size: Size| draw_svg(Size { height: height.unwrap_or(size.height), ..size }, x, y, &contents);
        Ok(Self { wide_svg: svg(WIDE)?, narrow_svg: svg(NARROW)?, legend: Vec::new() })
    }

    fn add_legend<'a>(
        &mut self,
        series: impl IntoIterator<Item = (&'a str, RGBColor)>,
        limit: Option<Limit<'a>>,
    ) {
        for (name, colour) in series.into_iter().chain(limit.map(|limit| (limit.name, LIMIT))) {
            self.legend.push((name.to_owned(), Swatch::Colour(colour)));
        }
    }
}

impl Line<'_> {
    fn drawable_points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().copied().filter(|&(x, y)| is_drawable(x) && is_drawable(y))
    }
}

fn draw_svg(size: Size, x: &Axis, y: &Axis, contents: impl Fn(&mut Plot) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, (size.width, size.height)).into_drawing_area();
        let mut plot = ChartBuilder::on(&canvas)
            .margin_top(10)
            .margin_right(if x.is_numeric { 24 } else { 2 })
            .x_label_area_size(46)
            .y_label_area_size(size.y_label_width)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        plot.configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(TEXT_COLOUR)
            .label_style(FONT.into_font().color(&TEXT_COLOUR))
            .x_label_formatter(&tick_label)
            .y_label_formatter(&tick_label)
            .x_labels(if x.is_numeric { size.x_labels } else { 0 })
            .y_labels(if y.is_numeric { 8 } else { 0 })
            .x_desc(x.label)
            .y_desc(y.label)
            .draw()?;
        contents(&mut plot)?;
        canvas.present()?;
    }
    Ok(svg)
}

fn draw_label(
    plot: &mut Plot,
    text: &str,
    at: (f64, f64),
    offset: (i32, i32),
    x: HPos,
    y: VPos,
) -> Result<()> {
    let style = FONT.into_font().color(&TEXT_COLOUR).pos(Pos::new(x, y));
    plot.draw_series([EmptyElement::at(at) + Text::new(text.to_owned(), offset, style)])?;
    Ok(())
}

/// Draws a column from 0 to `value`. It has a minimum height, so that a small value differs from a missing one.
fn draw_column(plot: &mut Plot, x: Range<f64>, value: f64, colour: RGBColor) -> Result<()> {
    if [x.start, x.end, value].into_iter().all(is_drawable) {
        let top = value.abs().max(plot.y_range().end / 80.0).copysign(value);
        plot.draw_series([Rectangle::new([(x.start, 0.0), (x.end, top)], colour.filled())])?;
    }
    Ok(())
}

fn draw_dashed_line(plot: &mut Plot, ends: [(f64, f64); 2]) -> Result<()> {
    if ends.iter().all(|&(x, y)| is_drawable(x) && is_drawable(y)) {
        plot.draw_series(DashedLineSeries::new(ends, 8, 5, LIMIT.stroke_width(2)))?;
    }
    Ok(())
}

fn is_drawable(value: f64) -> bool {
    value.abs() <= MAX_VALUE
}

/// Returns the smallest range that contains `values`, or a wider one if that is too narrow to subdivide.
fn axis_range(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let ends = values.into_iter().filter(|&value| is_drawable(value)).map(|value| (value, value));
    let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let scale = low.abs().max(1.0);
    if high - low > scale * 1e-6 { low..high } else { low..low + scale }
}

/// Returns a range that contains 0 and `values`, with a margin above the maximum.
fn axis_range_from_zero(values: impl Iterator<Item = f64>) -> Range<f64> {
    let Range { start, end } = axis_range(values.chain([0.0]));
    start..end + (end - start) * 0.05
}

/// Formats an axis tick without its floating-point rounding error.
fn tick_label(value: &f64) -> String {
    ((value * 1e9).round() / 1e9 + 0.0).to_string()
}
