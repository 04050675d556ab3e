//! A page of terminal text. All text enters through here, so none can steer the terminal.

use super::shorten;
use purlin_analysis::text::printable;
use unicode_width::UnicodeWidthStr;

const INDENT: usize = 2;
const GAP: usize = 2;
/// No column is squeezed below this.
const NARROWEST: usize = 14;

/// What the output device can show.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Columns on a line.
    pub width: usize,
    /// Whether to use escape sequences.
    pub colour: bool,
}

/// The role of a piece of text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Strong,
    Faint,
    Accent,
    Alarm,
}

/// How a column is aligned, and how it gives way when the line is too long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Number,
    Word,
    Text,
    Function,
}

/// A column's heading, behaviour and colour.
pub type Column = (&'static str, Fit, Ink);

pub struct Page {
    style: Style,
    text: String,
}

impl Page {
    pub fn new(style: Style) -> Page {
        Page { style, text: String::new() }
    }

    /// Whether `draw` puts anything on a page.
    pub fn would_show(style: Style, draw: &dyn Fn(&mut Page)) -> bool {
        let mut page = Page::new(style);
        draw(&mut page);
        !page.text.is_empty()
    }

    pub fn width(&self) -> usize {
        self.style.width
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, pieces: &[(Ink, &str)]) {
        for (ink, piece) in pieces {
            self.put(*ink, &printable(piece));
        }
        self.end_line();
    }

    /// One line, whose end is cut off if it is too long.
    pub fn clipped_line(&mut self, ink: Ink, text: &str) {
        self.line(&[(ink, &shorten::end(&printable(text), self.style.width))]);
    }

    /// Opens a section, with a remark after its title if there is room.
    pub fn heading(&mut self, ink: Ink, title: &str, remark: &str) {
        if !self.text.is_empty() {
            self.end_line();
        }
        let fits = !remark.is_empty() && title.width() + GAP + remark.width() <= self.style.width;
        self.line(&[
            (ink, title),
            (Ink::Plain, "  "),
            (Ink::Faint, if fits { remark } else { "" }),
        ]);
    }

    /// Indented text, wrapped at spaces and hanging from `bullet`.
    pub fn paragraph(&mut self, ink: Ink, bullet: &str, text: &str) {
        let margin = INDENT + bullet.width();
        let mut line = format!("{:INDENT$}{bullet}", "");
        for (index, word) in printable(text).split(' ').enumerate() {
            if index > 0 && line.width() + 1 + word.width() > self.style.width {
                self.line(&[(ink, &line)]);
                line = " ".repeat(margin);
            } else if index > 0 {
                line.push(' ');
            }
            line.push_str(word);
        }
        self.line(&[(ink, &line)]);
    }

    /// An aligned table. Columns without any text are left out.
    pub fn grid<const N: usize>(
        &mut self,
        columns: [Column; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        self.grid_with_remarks(columns, rows.into_iter().map(|row| (row, String::new())));
    }

    /// A [`Self::grid`] in which a row may have a faint line beneath it.
    pub fn grid_with_remarks<const N: usize>(
        &mut self,
        columns: [Column; N],
        rows: impl Iterator<Item = ([String; N], String)>,
    ) {
        let (mut rows, remarks): (Vec<_>, Vec<_>) = rows
            .map(|(row, remark)| (row.map(|cell| printable(&cell).into_owned()), remark))
            .unzip();
        let room = self.column_widths(&columns, &rows);
        for index in (0..N).filter(|&index| columns[index].1 == Fit::Function) {
            shorten::functions(rows.iter_mut().map(|row| &mut row[index]).collect(), room[index]);
        }
        let widths = self.column_widths(&columns, &rows);
        let header = columns.map(|(_, fit, _)| ("", fit, Ink::Faint));
        self.grid_row(&header, &widths, &columns.map(|(title, ..)| title.to_owned()));
        let margin = " ".repeat(INDENT + widths[0] + GAP);
        for (row, remark) in rows.iter().zip(remarks) {
            self.grid_row(&columns, &widths, row);
            if !remark.is_empty() {
                let remark = shorten::end(
                    &printable(&remark),
                    self.style.width.saturating_sub(margin.len()),
                );
                self.line(&[(Ink::Plain, &margin), (Ink::Faint, &remark)]);
            }
        }
    }

    /// Commands to copy, so never shortened, with their purposes where those fit.
    pub fn commands(&mut self, commands: &[(String, &str)]) {
        let widest = commands.iter().map(|(command, _)| command.width()).max().unwrap_or(0);
        let fits = commands
            .iter()
            .all(|(_, purpose)| INDENT + widest + GAP + purpose.width() <= self.style.width);
        for (command, purpose) in commands {
            let (margin, gap) = (" ".repeat(INDENT), " ".repeat(widest - command.width() + GAP));
            self.line(&[
                (Ink::Plain, &margin),
                (Ink::Accent, command),
                (Ink::Plain, &gap),
                (Ink::Faint, if fits { purpose } else { "" }),
            ]);
        }
    }

    /// A command to copy, between a title and as much of a remark as fits.
    pub fn command_line(&mut self, title: &str, command: &str, remark: &str) {
        let room = self.style.width.saturating_sub(title.width() + command.width());
        let remark = if room > GAP { shorten::end(remark, room) } else { String::new() };
        self.line(&[(Ink::Strong, title), (Ink::Accent, command), (Ink::Faint, &remark)]);
    }

    fn column_widths<const N: usize>(
        &self,
        columns: &[Column; N],
        rows: &[[String; N]],
    ) -> [usize; N] {
        let mut widths: [usize; N] = std::array::from_fn(|index| {
            match rows.iter().map(|row| row[index].width()).max().unwrap_or(0) {
                0 => 0,
                widest => widest.max(columns[index].0.width()),
            }
        });
        let used: usize = widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum();
        for _ in self.style.width..used + INDENT - GAP {
            let can_shrink = |&index: &usize| {
                matches!(columns[index].1, Fit::Text | Fit::Function) && widths[index] > NARROWEST
            };
            let Some(widest) = (0..N).filter(can_shrink).max_by_key(|&index| widths[index]) else {
                break;
            };
            widths[widest] -= 1;
        }
        widths
    }

    fn grid_row(&mut self, columns: &[Column], widths: &[usize], cells: &[String]) {
        let mut margin = INDENT;
        for ((&(_, fit, ink), &width), cell) in
            columns.iter().zip(widths).zip(cells).filter(|((_, width), _)| **width > 0)
        {
            let cell = shorten::middle(cell, width);
            let padding = width.saturating_sub(cell.width());
            let (before, after) = if fit == Fit::Number { (padding, 0) } else { (0, padding) };
            self.put(Ink::Plain, &" ".repeat(margin + before));
            self.put(ink, &cell);
            margin = after + GAP;
        }
        self.end_line();
    }

    fn put(&mut self, ink: Ink, text: &str) {
        let code = match ink {
            Ink::Plain => None,
            Ink::Strong => Some("1"),
            Ink::Faint => Some("2"),
            Ink::Accent => Some("36"),
            Ink::Alarm => Some("1;33"),
        };
        match code.filter(|_| self.style.colour && !text.is_empty()) {
            Some(code) => self.text.extend(["\x1b[", code, "m", text, "\x1b[0m"]),
            None => self.text.push_str(text),
        }
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }
}

/// A share of 0 to 1 as a bar of `cells` columns.
pub fn bar(share: Option<f64>, cells: usize) -> String {
    let Some(share) = share else {
        return String::new();
    };
    let filled = (share.clamp(0.0, 1.0) * cells as f64).round() as usize;
    "█".repeat(filled) + &"·".repeat(cells - filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 3] = [
        ("n", Fit::Number, Ink::Accent),
        ("unused", Fit::Word, Ink::Plain),
        ("name", Fit::Function, Ink::Plain),
    ];

    #[test]
    fn a_grid_aligns_and_fits() {
        let mut page = Page::new(Style { width: 24, colour: false });
        page.grid(
            COLUMNS,
            [["1", "", "main"], ["200", "", "app::Solver::step(int)"]]
                .map(|row| row.map(String::from)),
        );
        assert_eq!(page.finish(), "    n  name\n    1  main\n  200  app::Solver::step\n");
    }

    #[test]
    fn control_characters_never_pass() {
        let hostile = "a\x1b]0;title\x07\r\nb";
        let mut page = Page::new(Style { width: 80, colour: false });
        page.heading(Ink::Strong, hostile, hostile);
        page.paragraph(Ink::Alarm, "- ", hostile);
        page.grid(COLUMNS, [[hostile; 3].map(String::from)]);
        let text = page.finish();
        assert_eq!(
            text.chars().filter(|character| character.is_control()).collect::<String>(),
            "\n".repeat(4)
        );
    }
}
