//! The chart as an SVG file that refers to nothing outside itself.

use super::labels::{Area, Board, Point};
use super::{Chart, Dot, Roof, Spot};
use crate::Tables;
use crate::text::shorten;
use purlin_analysis::roofs::roof_name;
use purlin_analysis::units::{MISSING, duration, percent, ratio};
use unicode_width::UnicodeWidthStr;

const MOST_DOTS: usize = 16;
const WIDTH: f64 = 960.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = 930.0;
const TOP: f64 = 66.0;
const BOTTOM: f64 = 560.0;
/// The height of a line of text.
const LINE: f64 = 16.0;
/// The width of a letter, in a wide font.
const LETTER: f64 = 7.0;
const INK: &str = "#222222";
const FAINT: &str = "#666666";
/// For L1 to DRAM, of Okabe and Ito's palette for colour-blind readers. Labels name each too.
const COLOURS: [&str; 4] = ["#009E73", "#0072B2", "#CC79A7", "#D55E00"];

/// The plot of a run; none without counted arithmetic.
pub fn render(tables: &Tables) -> Option<String> {
    Chart::of(tables, MOST_DOTS).map(|chart| draw(&chart))
}

fn draw(chart: &Chart) -> String {
    let size = (RIGHT - LEFT, BOTTOM - TOP);
    let mut board = Board::new(Area { centre: point((0.5, 0.5)), size });
    for roof in &chart.roofs {
        board.add_line(point(roof.from), point(roof.to));
    }
    for dot in &chart.dots {
        board.take(Area { centre: point(dot.at), size: (2.0 * radius(dot), 2.0 * radius(dot)) });
    }
    let title = escaped(&shorten::middle(&chart.title, 90));
    let mut parts = vec![
        format!("<title>Roofline of {title}</title>"),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<text x="{LEFT}" y="28" font-size="16" font-weight="bold">{title}</text>"#),
        text((LEFT, 46.0), "start", FAINT, &chart.subtitle),
    ];
    parts.extend(axes(chart));
    parts.extend(chart.roofs.iter().map(|roof| roof_line(roof, &mut board)));
    parts.extend(chart.dots.iter().map(circle));
    parts.extend(chart.dots.iter().filter_map(|dot| dot_label(dot, &mut board)));
    let (key, height) = key(chart);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         viewBox=\"0 0 {WIDTH} {height}\" font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\n\
         {}\n{}\n</svg>\n",
        parts.join("\n"),
        key.join("\n")
    )
}

fn point((x, y): Spot) -> Point {
    (LEFT + x * (RIGHT - LEFT), BOTTOM - y * (BOTTOM - TOP))
}

/// The area stands for the weight.
fn radius(dot: &Dot) -> f64 {
    (16.0 * dot.weight.min(1.0).sqrt()).max(3.0)
}

fn colour(level: Option<usize>) -> &'static str {
    level.map_or(INK, |level| COLOURS[level])
}

fn size_of_text(words: &str) -> (f64, f64) {
    (LETTER * words.width() as f64, LINE - 1.0)
}

/// XML has no way to write control characters, nor the two last ones of the basic plane.
fn escaped(words: &str) -> String {
    let mut xml = String::new();
    for letter in words.chars() {
        match letter {
            '<' | '>' | '&' | '"' | '\'' => xml += &format!("&#{};", u32::from(letter)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.extend(letter.escape_default()),
            _ => xml.push(letter),
        }
    }
    xml
}

/// `y` is the middle of the line.
fn text((x, y): Point, anchor: &str, fill: &str, words: &str) -> String {
    let (y, words) = (y + 4.0, escaped(words));
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{fill}">{words}</text>"#)
}

fn turned((x, y): Point, degrees: f64, element: &str) -> String {
    format!(r#"<g transform="rotate({degrees:.2} {x:.1} {y:.1})">{element}</g>"#)
}

fn line((x1, y1): Point, (x2, y2): Point, stroke: &str, more: &str) -> String {
    format!(
        r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{stroke}" {more}/>"#
    )
}

fn axes(chart: &Chart) -> Vec<String> {
    let mut parts = Vec::new();
    for (at, figure) in chart.x.ticks() {
        let (x, y) = point((at, 0.0));
        parts.push(line((x, y), (x, TOP), "#e4e4e4", r#"class="x""#));
        parts.push(text((x, y + 12.0), "middle", FAINT, &figure));
    }
    for (at, figure) in chart.y.ticks() {
        let (x, y) = point((0.0, at));
        parts.push(line((x, y), (RIGHT, y), "#e4e4e4", r#"class="y""#));
        parts.push(text((x - 6.0, y), "end", FAINT, &figure));
    }
    let ((x, y), side) = (point((0.5, 0.5)), 18.0);
    parts.extend([
        format!(
            r#"<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}V{TOP}Z" fill="none" stroke="{FAINT}"/>"#
        ),
        text((x, BOTTOM + 32.0), "middle", INK, chart.x_title),
        turned((side, y), -90.0, &text((side, y), "middle", INK, "GFLOP/s")),
    ]);
    parts
}

fn roof_line(roof: &Roof, board: &mut Board) -> String {
    let (from, to, colour) = (point(roof.from), point(roof.to), colour(roof.level));
    let style = match roof.is_minor {
        true => r#"stroke-dasharray="5 4""#,
        false => r#"stroke-width="1.8""#,
    };
    let start = board.along([from, to], size_of_text(&roof.label), roof.level.is_none());
    let label = start.map(|start| {
        let degrees = (to.1 - from.1).atan2(to.0 - from.0).to_degrees();
        turned(start, degrees, &text(start, "start", colour, &roof.label))
    });
    format!(
        r#"<g class="roof" data-name="{}"><title>{}</title>{}{}</g>"#,
        escaped(&roof.name),
        escaped(&roof.label),
        line(from, to, colour, style),
        label.unwrap_or_default()
    )
}

fn disc(dot: &Dot, (x, y): Point, radius: f64) -> String {
    let (colour, opacity) = (colour(dot.level), if dot.is_timed { 0.7 } else { 0.0 });
    format!(
        "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" stroke=\"{colour}\" \
         stroke-width=\"1.5\" fill=\"{colour}\" fill-opacity=\"{opacity}\"/>"
    )
}

fn circle(dot: &Dot) -> String {
    format!(
        r#"<g class="dot" data-name="{}" data-intensity="{}" data-gflops="{}"><title>{}: {}</title>{}</g>"#,
        escaped(&dot.row.name),
        dot.intensity,
        dot.gflops,
        escaped(&dot.label),
        dot.row.verdict.unwrap_or("no verdict"),
        disc(dot, point(dot.at), radius(dot))
    )
}

fn dot_label(dot: &Dot, board: &mut Board) -> Option<String> {
    let (centre, radius) = (point(dot.at), radius(dot));
    let area = board.beside(centre, radius, size_of_text(&dot.label))?;
    let end = area.nearest(centre);
    let distance = (end.0 - centre.0).hypot(end.1 - centre.1);
    let rim = |centre: f64, end: f64| centre + (end - centre) * radius / distance;
    let leader = (distance > radius + 8.0)
        .then(|| line((rim(centre.0, end.0), rim(centre.1, end.1)), end, FAINT, ""));
    // The text's real width is not known, so it keeps to the side of its dot.
    let (anchor, x) = match end.0 - centre.0 {
        1.0.. => ("start", end.0),
        ..-1.0 => ("end", end.0),
        _ => ("middle", area.centre.0),
    };
    let (leader, label) =
        (leader.unwrap_or_default(), text((x, area.centre.1), anchor, INK, &dot.label));
    // The white rim keeps it legible where it has to lie on a roof.
    Some(format!(r#"{leader}<g stroke="white" stroke-width="3" paint-order="stroke">{label}</g>"#))
}

/// The dots' figures beneath the plot, and the height of the whole.
fn key(chart: &Chart) -> (Vec<String>, f64) {
    const COLUMNS: [(&str, f64, &str); 7] = [
        ("function or loop", LEFT + 16.0, "start"),
        ("time", 500.0, "end"),
        ("GFLOP/s", 565.0, "end"),
        ("FLOP/B", 625.0, "end"),
        ("at", 633.0, "start"),
        ("verdict", 685.0, "start"),
        ("of the roof", 790.0, "start"),
    ];
    let mut y = BOTTOM + 58.0;
    let note = match chart.dots.iter().filter(|dot| dot.is_timed).count() {
        _ if chart.dots.is_empty() => "No function or loop has the figures for a dot.",
        0 => "Without times, each ring lies at the most that its code could reach.",
        timed if timed == chart.dots.len() => "A dot's area stands for its time.",
        _ => {
            "A dot's area stands for its time. A ring has none, and lies at the most that it could reach."
        }
    };
    let mut parts = vec![text((LEFT, y), "start", FAINT, note)];
    y += LINE + 6.0;
    let headings = COLUMNS.iter().filter(|_| !chart.dots.is_empty());
    parts.extend(headings.map(|&(title, x, anchor)| text((x, y), anchor, FAINT, title)));
    for dot in &chart.dots {
        y += LINE + 1.0;
        let row = dot.row;
        let share = row.roof_share.map(|share| percent(Some(share)) + " ").unwrap_or_default();
        let cells = [
            shorten::middle(&dot.label, 50),
            row.time_s.map_or(MISSING.into(), duration),
            row.gflops.map_or(MISSING.into(), ratio),
            ratio(dot.intensity),
            row.level.map_or("core".into(), roof_name),
            row.verdict.unwrap_or(MISSING).into(),
            row.roof.as_deref().map_or(MISSING.into(), |roof| share + &roof_name(roof)),
        ];
        parts.push(disc(dot, (LEFT + 5.0, y), 4.0));
        let cells = COLUMNS.iter().zip(cells);
        parts.extend(cells.map(|(&(_, x, anchor), cell)| text((x, y), anchor, INK, &cell)));
    }
    (parts, y + 24.0)
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn names_stay_text() {
        assert_eq!(escaped("a<b>&\"\x1b\u{ffff}é"), r"a&#60;b&#62;&#38;&#34;\u{1b}\u{ffff}é");
    }
}
