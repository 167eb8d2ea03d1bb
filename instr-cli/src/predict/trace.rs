//! Copies a trace into the temporary folder, in the one form that SimGrid reads without surprises.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, ensure};
use instr_trace::collectives::Part;
use instr_trace::model::Direction;

use super::action::Action;
use super::collective::{Messages, TAG, Tuned};
use super::datatype::{BYTE, DefaultType};
use super::large::{self, LargeEnd, LargeMessages, MAX_BYTES};
use super::lines::for_each_line;
use super::survey::Contents;
use super::timeline::Piece;
use super::work_dir::WorkDir;

pub const INDEX: &str = "index";
/// SimGrid keeps each rank's file open.
const MOST_FILES: usize = 1000;
/// More than any real collective moves between two ranks.
const MAX_PART_BYTES: u64 = 1 << 48;

#[derive(Clone, PartialEq)]
pub struct Copying {
    pub tuned: Tuned,
    /// Whether each action is preceded by the name of its state, for `timeline`.
    pub names_states: bool,
}

struct Copier<'a> {
    how: &'a Copying,
    ranks: usize,
    default_type: DefaultType,
    large: LargeMessages,
    work_dir: &'a WorkDir,
}

/// Writes [`INDEX`] and the files that it lists.
pub fn copy(contents: &Contents, how: &Copying, work_dir: &WorkDir) -> anyhow::Result<()> {
    let (ranks, large) = (contents.ranks as usize, contents.large.clone());
    let mut copier = Copier { how, ranks, default_type: DefaultType::default(), large, work_dir };
    let mut files = Vec::from_iter(&contents.files);
    let is_one_each = files.len() == ranks && files.iter().all(|(ranks, _)| ranks.len() == 1);
    let files_per_copy = if is_one_each && ranks <= MOST_FILES {
        files.sort();
        1
    } else {
        files.len()
    };
    let mut index = String::new();
    for (number, files) in files.chunks(files_per_copy).enumerate() {
        let mut out = BufWriter::new(work_dir.create(&number.to_string())?);
        files.iter().try_for_each(|(_, file)| copier.copy_file(file, &mut out))?;
        out.flush().with_context(|| work_dir.failure())?;
        index += &format!("{number}\n");
    }
    copier.large.finish()?;
    work_dir.write(INDEX, &index)
}

impl Copier<'_> {
    fn copy_file(&mut self, file: &Path, out: &mut BufWriter<File>) -> anyhow::Result<()> {
        for_each_line(file, |line| {
            self.work_dir.check_interrupt()?;
            if let Some(action) = Action::parse(line) {
                self.default_type.follow(&action);
                let messages = self.how.tuned.messages(&action, self.ranks, self.default_type);
                let written = match messages {
                    Some(messages) => {
                        let fits = |part: &Part| part.bytes <= MAX_PART_BYTES;
                        let all_fit = messages.rounds.iter().flatten().all(fits);
                        ensure!(all_fit, "the collective is larger than 2^48 bytes");
                        self.write_collective(&action, &messages, out)
                    }
                    None => {
                        action.check_counts(MAX_BYTES)?;
                        self.write_action(&action, out)
                    }
                };
                written.with_context(|| self.work_dir.failure())?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn write_action(&mut self, action: &Action<'_>, out: &mut impl Write) -> io::Result<()> {
        let Action { rank, name, text, .. } = *action;
        self.name_state(action, Piece::Whole, out)?;
        let Some(end) = LargeEnd::of(action, self.default_type) else {
            return (0..self.large.repeats(action))
                .try_for_each(|_| writeln!(out, "{rank} {text}"));
        };
        let channel = end.channel;
        let peer = if end.direction == Direction::Send { channel.to } else { channel.from };
        let mut sizes = self.large.split(action, &end).into_iter();
        sizes.try_for_each(|bytes| {
            writeln!(out, "{rank} {name} {peer} {} {bytes} {BYTE}", channel.tag)
        })
    }

    fn write_collective(
        &self,
        action: &Action<'_>,
        Messages { rounds, flops }: &Messages<'_>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let rank = action.rank as usize;
        let mut lines = Vec::new();
        for round in rounds {
            let split =
                |&part: &Part| large::parts(part.bytes).map(move |bytes| Part { bytes, ..part });
            let parts = Vec::from_iter(round.iter().flat_map(split));
            let (prefix, waited) = if parts.len() == 1 { ("", &[][..]) } else { ("i", &parts[..]) };
            lines.extend(parts.iter().map(|&Part { direction, peer, bytes }| {
                let name = if direction == Direction::Send { "send" } else { "recv" };
                format!("{prefix}{name} {peer} {TAG} {bytes} {BYTE}")
            }));
            lines.extend(waited.iter().map(|&Part { direction, peer, .. }| match direction {
                Direction::Send => format!("wait {rank} {peer} {TAG}"),
                Direction::Receive => format!("wait {peer} {rank} {TAG}"),
            }));
        }
        for (place, line) in lines.iter().enumerate() {
            self.name_state(action, Piece::at(place, lines.len()), out)?;
            writeln!(out, "{rank} {line}")?;
        }
        flops.map_or(Ok(()), |flops| writeln!(out, "{rank} compute {flops}"))
    }

    fn name_state(
        &self,
        action: &Action<'_>,
        piece: Piece,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let state = action.known.map_or(Some(action.name), |known| known.state);
        match state.filter(|_| self.how.names_states) {
            Some(state) => {
                writeln!(
                    out,
                    "{} location {} {}",
                    action.rank,
                    state.replace('"', "'"),
                    piece as u8
                )
            }
            None => Ok(()),
        }
    }
}
