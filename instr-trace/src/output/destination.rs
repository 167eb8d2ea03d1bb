//! An output with its format and its claim on a name.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::formats::{Registered, Target};
use crate::journal::Output;
use crate::os::access::Mode;

/// An output of a run.
#[derive(Clone, Debug)]
pub struct Destination {
    /// With an absolute path, since the program may change its folder.
    pub output: Output,
    /// The name as the user gave it, and the file that may be replaced there.
    pub target: Target,
}

impl Destination {
    /// Claims the name of `output`, and leaves nothing behind.
    ///
    /// # Errors
    ///
    /// If it can't be written, would replace a file of another kind, or is one of the `others`.
    pub fn claim(output: &Output, others: &[Self]) -> io::Result<Self> {
        let (format, new) = (Registered::find(&output.format)?, Self::unclaimed(output, 1)?);
        if let Some(other) = others.iter().find(|other| other.target.clashes_with(&new.target)) {
            let format = &other.output.format;
            return Err(io::Error::other(format!("the {format} output has that name too")));
        }
        new.target.claim_earlier()?;
        format.check(&new.target).map(|()| new)
    }

    /// Claims the name if it can. Otherwise the output replaces nothing, and takes a free name.
    pub(crate) fn claim_if_possible(output: &Output, number: u32) -> io::Result<Self> {
        let new = Self::unclaimed(output, number)?;
        _ = new.target.claim_earlier();
        Ok(new)
    }

    /// Claims the name with `number` after the run, sparing a file that is newer than its `start`.
    pub(crate) fn claim_late(output: &Output, number: u32, start: SystemTime) -> io::Result<Self> {
        Self::claim_if_possible(output, number).inspect(|new| new.target.spare_newer_than(start))
    }

    fn unclaimed(output: &Output, number: u32) -> io::Result<Self> {
        let kind = Registered::find(&output.format).ok().and_then(Registered::kind);
        let target = Target::unclaimed(&output.path, kind, number)?;
        Ok(Self { output: Output { path: target.path().into(), ..output.clone() }, target })
    }

    /// The name as the user gave it.
    pub fn name(&self) -> &Path {
        self.target.name()
    }

    /// The mode that keeps a journal as private as the most private of `outputs`.
    pub fn journal_mode(outputs: &[Self]) -> Mode {
        let mut modes = outputs.iter().map(|output| output.target.protecting_mode());
        modes.find(|&mode| mode == Mode::PRIVATE).unwrap_or(Mode::DEFAULT)
    }
}
