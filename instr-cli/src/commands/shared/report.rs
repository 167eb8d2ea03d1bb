//! Sentences, and tables that say what they leave out.

use std::io::{self, IsTerminal, Write};

use comfy_table::{CellAlignment, ColumnConstraint, Table, presets};
use indicatif::HumanCount;
use textwrap::{Options, WordSplitter};

use crate::terminal::{self, FAINT, HEADING, Plain};

/// Sentences are no wider on any terminal.
const LINE_WIDTH: usize = 100;
/// A longer name loses its middle.
const NAME_WIDTH: usize = 60;

/// A row of a table, from anything that can be displayed.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

pub struct Report<W> {
    pub out: W,
    pub most_rows: usize,
    width: usize,
}

impl Report<()> {
    /// On standard output. Where that is no terminal, each sentence is one line, for `grep`.
    pub fn new(most_rows: usize) -> Report<impl Write> {
        let is_terminal = io::stdout().is_terminal();
        let width = if is_terminal { textwrap::termwidth().min(LINE_WIDTH) } else { usize::MAX };
        Report { out: terminal::stdout(), most_rows, width }
    }
}

impl Report<Vec<u8>> {
    /// In memory, with each sentence on one line.
    pub fn in_memory(most_rows: usize) -> Self {
        Self { out: Vec::new(), most_rows, width: usize::MAX }
    }
}

impl<W: Write> Report<W> {
    pub fn bullets<'a>(
        &mut self,
        sentences: impl IntoIterator<Item = &'a String>,
    ) -> io::Result<()> {
        let options = Options::new(self.width).initial_indent("* ").subsequent_indent("  ");
        let options = options.word_splitter(WordSplitter::NoHyphenation).break_words(false);
        sentences.into_iter().try_for_each(|sentence| {
            writeln!(self.out, "{}", textwrap::fill(&Plain(sentence).to_string(), &options))
        })
    }

    /// Writes the first rows, or nothing if there are none. The first `names` columns are text.
    pub fn table(
        &mut self,
        (titles, names): (&[&str], usize),
        mut rows: impl Iterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let shown: Vec<_> = rows.by_ref().take(self.most_rows).collect();
        self.whole_table((titles, names), shown)?;
        self.left_out(rows.count(), "--top")
    }

    pub fn whole_table(
        &mut self,
        head: (&[&str], usize),
        rows: Vec<Vec<String>>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(self.out)?;
        write_table(&mut self.out, head, &rows)
    }

    pub fn left_out(&mut self, rows: usize, options: &str) -> io::Result<()> {
        if rows == 0 {
            return Ok(());
        }
        writeln!(
            self.out,
            "{FAINT}... and {} more (see {options}){FAINT:#}",
            HumanCount(rows as u64)
        )
    }

    pub fn notes(&mut self, notes: &[String]) -> io::Result<()> {
        if !notes.is_empty() {
            writeln!(self.out, "\n{HEADING}Notes{HEADING:#}")?;
        }
        self.bullets(notes)
    }
}

/// The first `names` columns are text. One with only empty cells is left out.
pub fn write_table(
    out: &mut impl Write,
    (titles, names): (&[&str], usize),
    rows: &[Vec<String>],
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(titles);
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| shorten(cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= names {
            column.set_cell_alignment(CellAlignment::Right);
        }
        if rows.iter().all(|row| row[index].is_empty()) {
            column.set_constraint(ColumnConstraint::Hidden);
        }
    }
    let text = table.trim_fmt();
    let (titles, rows) = text.split_once('\n').unwrap_or((&text, ""));
    writeln!(out, "{HEADING}{titles}{HEADING:#}\n{rows}")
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
