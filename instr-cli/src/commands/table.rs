//! The text of `summary` and `diff`: wrapped sentences, and tables that say what they leave out.

use std::io::{self, Write};

use crate::terminal::{FAINT, HEADING, Plain};
use crate::units::Whole;

const LINE_WIDTH: usize = 100;
/// A longer name loses its middle.
const NAME_WIDTH: usize = 60;

/// A row of a table, from anything that can be displayed.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use cells;

/// The option that bounds the tables.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Top {
    /// Show at most this many rows of each table; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = 8)]
    top: usize,
}

impl Top {
    pub fn rows(self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }
}

pub(super) struct Report<W> {
    pub out: W,
    pub top: Top,
}

impl<W: Write> Report<W> {
    pub fn bullets<'a>(
        &mut self,
        sentences: impl IntoIterator<Item = &'a String>,
    ) -> io::Result<()> {
        for sentence in sentences {
            let mut line = String::from("*");
            for word in Plain(sentence).to_string().split(' ') {
                // A unit stays with its number.
                let is_unit = line.ends_with(|last: char| last.is_ascii_digit()) && word.len() < 5;
                if line.chars().count() + word.chars().count() >= LINE_WIDTH && !is_unit {
                    writeln!(self.out, "{line}")?;
                    line = String::from(" ");
                }
                line = line + " " + word;
            }
            writeln!(self.out, "{line}")?;
        }
        Ok(())
    }

    /// Writes the first rows, or nothing if there are none. The first `names` columns are text.
    pub fn table(
        &mut self,
        (titles, names): (&[&str], usize),
        mut rows: impl Iterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let shown: Vec<_> = rows.by_ref().take(self.top.rows()).collect();
        self.whole_table((titles, names), shown)?;
        self.left_out(rows.count(), "--top")
    }

    /// A column with only empty cells is left out.
    pub fn whole_table(
        &mut self,
        (titles, names): (&[&str], usize),
        mut rows: Vec<Vec<String>>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        rows.iter_mut().flatten().for_each(|cell| *cell = shorten(cell));
        let width = |column: usize| {
            let widest = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            (widest > 0).then(|| (column, widest.max(titles[column].chars().count())))
        };
        let columns: Vec<_> = (0..titles.len()).filter_map(width).collect();
        let line = |cells: &[String]| {
            let cells = columns.iter().map(|&(column, width)| match column < names {
                true => format!("{:<width$}", cells[column]),
                false => format!("{:>width$}", cells[column]),
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let titles: Vec<_> = titles.iter().map(|&title| title.to_owned()).collect();
        writeln!(self.out, "\n{HEADING}{}{HEADING:#}", line(&titles))?;
        rows.iter().try_for_each(|row| writeln!(self.out, "{}", line(row)))
    }

    pub fn left_out(&mut self, rows: usize, options: &str) -> io::Result<()> {
        if rows == 0 {
            return Ok(());
        }
        writeln!(self.out, "{FAINT}... and {} more (see {options}){FAINT:#}", Whole(rows as u64))
    }

    pub fn notes(&mut self, notes: &[String]) -> io::Result<()> {
        if !notes.is_empty() {
            writeln!(self.out, "\n{HEADING}Notes{HEADING:#}")?;
        }
        self.bullets(notes)
    }
}

fn shorten(cell: &str) -> String {
    let letters: Vec<char> = Plain(cell).to_string().chars().collect();
    let indent = letters.iter().take_while(|&&letter| letter == ' ').count();
    if letters.len() <= indent + NAME_WIDTH {
        return letters.into_iter().collect();
    }
    let (head, tail) =
        (&letters[..indent + NAME_WIDTH / 3], &letters[letters.len() - NAME_WIDTH / 2..]);
    head.iter().chain(&['.'; 3]).chain(tail).collect()
}
