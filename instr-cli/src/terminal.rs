//! A command's manners: colour and progress only on a terminal, and a quiet end on a closed pipe.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

// Write `{HEADING}text{HEADING:#}` to `stdout()`, which drops the styles unless they are wanted.
pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Holds every bar, so that they can make way for text.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static PIPE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Buffered standard output. Flush it at the end, or a full disk goes unnoticed.
pub fn stdout() -> impl Write {
    BufWriter::new(Watched(AutoStream::auto(io::stdout())))
}

/// Standard output for a file's contents. Only a terminal is spared their escape sequences.
pub fn stdout_for_data() -> impl Write {
    let stdout = io::stdout();
    let is_terminal = io::IsTerminal::is_terminal(&stdout);
    Watched(if is_terminal { AutoStream::never(stdout) } else { AutoStream::always_ansi(stdout) })
}

/// Whether a write to [`stdout`] has failed because nobody reads it any more.
pub fn pipe_is_closed() -> bool {
    PIPE_IS_CLOSED.load(Ordering::Relaxed)
}

/// Notes a closed pipe where it shows, since libraries wrap the error in their own.
struct Watched<W>(W);

fn note_closed_pipe(error: &io::Error) {
    PIPE_IS_CLOSED.fetch_or(error.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| self.0.write_all(bytes)).inspect_err(note_closed_pipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().inspect_err(note_closed_pipe)
    }
}

/// Prints `instr: message` on standard error.
pub fn note(message: impl Display) {
    report(HEADING, "instr:", message);
}

/// Prints `instr: warning: message` on standard error.
pub fn warn(message: impl Display) {
    report(DOUBTFUL, "instr: warning:", message);
}

pub(crate) fn fail(error: &anyhow::Error) {
    let mut message = error.to_string();
    // Some errors show their cause themselves.
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    report(BAD, "instr:", message);
}

fn report(style: Style, label: &str, message: impl Display) {
    let message = message.to_string();
    let lines: Vec<String> = message.lines().map(|line| Plain(line).to_string()).collect();
    // With standard error gone, there is nobody left to tell.
    _ = BARS
        .suspend(|| writeln!(anstream::stderr(), "{style}{label}{style:#} {}", lines.join("\n")));
}

/// Shows users' text with what would steer a terminal spelled out, as in `\n` or `\u{1b}`. It
/// honours widths, as in `{:<20}`.
pub struct Plain<T>(pub T);

impl<T: Display> Display for Plain<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plain = String::new();
        for letter in self.0.to_string().chars() {
            let turns_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if letter.is_control() || turns_text {
                write!(plain, "{}", letter.escape_default())?;
            } else {
                plain.push(letter);
            }
        }
        formatter.pad(&plain)
    }
}

/// A bar for `total` steps, or a spinner. It is drawn on standard error if that is a terminal, and
/// cleared when it is dropped.
pub fn progress(doing: impl Display, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {wide_bar} {percent:>3}%, {eta} left"),
        None => (ProgressBar::new_spinner(), "{msg} {spinner} {elapsed}"),
    };
    BARS.add(bar)
        .with_style(ProgressStyle::with_template(template).expect("the templates are well formed"))
        .with_message(Plain(doing).to_string())
        .with_finish(ProgressFinish::AndClear)
}

/// Shows a spinner during `work`, which can't tell how far it is.
pub fn while_busy<R>(doing: impl Display, work: impl FnOnce() -> R) -> R {
    let spinner = progress(doing, None);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    work()
}
