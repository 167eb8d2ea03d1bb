//! Checks what a builder asks for, and starts the tracer.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::write::Destination;
use super::{Builder, Tracer, hooks};
use crate::Error;
use crate::formats::Registered;
use crate::journal::{Entry, Journal, Output, Store};
use crate::options::FormatName::{self, Graphviz, Paje, Perfetto, Plugin, Ti};
use crate::options::{Compute, Options};
use crate::os::counter::TickSource;
use crate::os::perf::Counter;
use crate::record::{Clock, Container, Handle, Session};

impl Builder {
    /// Starts recording, into a journal beside the first output.
    ///
    /// # Errors
    ///
    /// [`Error::Option`] for an unknown option or a bad value, and [`Error::Create`] if an output
    /// or the journal can't be written. [`Error::Counter`] if the machine lacks a counter, and
    /// [`Error::RepeatedHooks`] if two plug-ins clash. Nothing is left behind, and no file is replaced yet.
    pub fn start(mut self) -> Result<Tracer, Error> {
        let options = self.checked_options()?;
        if !options.is_on() {
            return self.start_in_memory();
        }
        self = self.with_all_outputs(&options);
        let (destinations, replays) = self.checked_outputs()?;
        let named = options.journal_dir.as_ref().unwrap_or(&destinations[0].name);
        let journal = journal_stem(&destinations[0].output.path, &options)
            .and_then(|stem| create_journal(&stem))
            .map_err(cannot_create(named))?;
        Ok(self.record_into(journal, &options, destinations, replays))
    }

    /// Adds the outputs that options name.
    pub(crate) fn with_all_outputs(self, options: &Options) -> Self {
        let others =
            [(Ti, &options.ti), (Perfetto, &options.perfetto), (Graphviz, &options.graphviz)];
        let named = others.into_iter().filter_map(|(format, path)| Some((format, path.as_ref()?)));
        named.fold(self.with_named_output(options), |all, (format, path)| {
            all.output(format.as_str(), path)
        })
    }

    /// The outputs, and whether any of them is replayed.
    pub(crate) fn checked_outputs(&self) -> Result<(Vec<Destination>, bool), Error> {
        let (mut destinations, mut replays) = (Vec::new(), false);
        for output in &self.outputs {
            let (destination, format) =
                Destination::check(output, &destinations).map_err(cannot_create(&output.path))?;
            destinations.push(destination);
            replays |= format.replays();
        }
        Ok((destinations, replays))
    }

    /// Likewise for outputs that another process writes, perhaps on another host.
    pub(crate) fn unchecked_outputs(&self) -> Result<(Vec<Destination>, bool), Error> {
        let destination = |output: &Output| {
            let path = std::path::absolute(&output.path).map_err(cannot_create(&output.path))?;
            Ok(Destination { output: Output { path, ..output.clone() }, name: output.path.clone() })
        };
        let replays =
            |output: &Output| Registered::find(&output.format).is_ok_and(Registered::replays);
        let destinations = self.outputs.iter().map(destination).collect::<Result<_, Error>>()?;
        Ok((destinations, self.outputs.iter().any(replays)))
    }

    /// Starts a tracer that has no output.
    pub(crate) fn start_in_memory(self) -> Result<Tracer, Error> {
        let options = self.checked_options()?;
        let journal = Journal::start(Store::in_memory(), TickSource::best());
        let journal = journal.map_err(cannot_create(Path::new("a journal in memory")))?;
        Ok(self.record_into(journal, &options, Vec::new(), false))
    }

    pub(crate) fn checked_options(&self) -> Result<Options, Error> {
        let mut options = self.settings.to_options()?;
        if let Some(Plugin(name)) = &options.format
            && Registered::find(name).is_err()
        {
            let reason = format!("expected one of {}, found `{name}`", Registered::names());
            return Err(Error::Option { name: "tracing/smpi/format".into(), reason });
        }
        if !options.is_on() {
            return Ok(options);
        }
        if let Some(name) = hooks::repeated_name() {
            return Err(Error::RepeatedHooks { name: name.into() });
        }
        for &counter in &options.counters.0 {
            Counter::open(counter)
                .map_err(|source| Error::Counter { name: counter.name().into(), source })?;
        }
        options.read_comment_file()?;
        Ok(options)
    }

    /// Applies `tracing/filename` and `tracing/smpi/format`, and their defaults.
    fn with_named_output(self, options: &Options) -> Self {
        let has = |format: &FormatName| {
            self.outputs.iter().any(|it| it.format.eq_ignore_ascii_case(format.as_str()))
        };
        let extension = options.filename.as_deref().and_then(Path::extension);
        let format = match &options.format {
            Some(chosen) => chosen.clone(),
            None if extension.is_some_and(|extension| extension == "pftrace") => Perfetto,
            None => [Paje, Ti, Perfetto].into_iter().find(has).unwrap_or(Paje),
        };
        let is_added = !self.outputs.is_empty();
        let path = match (&options.filename, &format) {
            (Some(path), _) => path.clone(),
            _ if has(&format) || is_added && options.format.is_none() => return self,
            (_, Perfetto) => "instr.pftrace".into(),
            (_, Plugin(name)) => format!("instr.{name}").into(),
            (_, Ti) if is_added => "instr.ti".into(),
            _ => "instr.trace".into(),
        };
        self.output(format.as_str(), path)
    }

    pub(crate) fn record_into(
        self,
        journal: Journal,
        options: &Options,
        outputs: Vec<Destination>,
        replays: bool,
    ) -> Tracer {
        let settings =
            options.settings.iter().cloned().map(|(name, value)| Entry::Setting { name, value });
        let files = outputs.iter().map(|destination| Entry::Output(destination.output.clone()));
        settings.chain(files).for_each(|entry| journal.define(&entry));
        let compute =
            if replays { options.compute_for(self.clock.is_some()) } else { Compute::Declared };
        let clock = self.clock.map_or(Clock::Real(TickSource::best()), Clock::Simulated);
        let root = Container::new(Handle::root(Session::start(journal, clock, options, compute)));
        let tracer = Tracer {
            root,
            outputs,
            keeps_journal: options.keep_journal,
            flushing: Arc::default(),
            is_lent: false,
        };
        if options.is_on() {
            hooks::start(&tracer);
        }
        tracer
    }
}

pub(crate) fn cannot_create(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Create { path: path.into(), source }
}

/// What the name of a journal, or of a folder of journals, starts with.
pub(crate) fn journal_stem(output: &Path, options: &Options) -> io::Result<PathBuf> {
    Ok(match &options.journal_dir {
        Some(folder) => std::path::absolute(folder)?.join(output.file_name().unwrap_or_default()),
        None => output.into(),
    })
}

pub(crate) fn create_journal(stem: &Path) -> io::Result<Journal> {
    Journal::start(Store::create(stem, "journal")?, TickSource::best())
}
