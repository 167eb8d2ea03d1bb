//! Has a second thread write the lines of a long trace, while the first works out the next events.
//!
//! That thread takes only the common events, which borrow nothing that would have to be copied. Any
//! other event ends it, and the next one starts after another long series of common events.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::Writer;
use crate::formats::{Format, Staged};
use crate::journal::Transition;
use crate::model::{
    Arrow, CallEnd, Catalog, Change, ContainerId, Event, OperationFields, SiteId, Time, TypeId,
    ValueId,
};
use crate::order::Sink;
use crate::os::process::with_signals_blocked;
use crate::report::{Counts, Findings};
use crate::sync::{lock, never_record_this_thread, unrecorded};

/// A shorter series of common events isn't worth a thread.
const MIN_SERIES: usize = 1 << 15;

/// The thread gets a copy of the catalog, so it takes this many more events for each container.
const EVENTS_PER_CONTAINER: usize = 64;

/// How many events are handed over at once.
const CHUNK_EVENTS: usize = 1 << 13;

/// How many chunks may wait for the thread.
const WAITING_CHUNKS: usize = 2;

/// A common event, or a batch.
enum Queued {
    Create(ContainerId),
    Destroy(ContainerId),
    Push(ContainerId, ValueId, bool, Option<OperationFields>),
    Pop(ContainerId, TypeId, SiteId, Option<CallEnd>),
    Instant(ContainerId, ValueId),
    Variable(ContainerId, TypeId, Change, [f64; 2]),
    /// Its arrow is the chunk's next.
    LinkStart,
    LinkEnd,
    /// So many of the chunk's transitions.
    Batch(usize),
}

#[derive(Default)]
struct Chunk {
    events: Vec<(Time, Queued)>,
    arrows: Vec<Arrow>,
    transitions: Vec<Transition>,
}

impl Chunk {
    /// The event must be a common one.
    #[inline]
    fn add(&mut self, time: Time, event: &Event<'_>) {
        let queued = match *event {
            Event::Create(container) => Queued::Create(container),
            Event::Destroy(container) => Queued::Destroy(container),
            Event::Push { container, value, set, operation, data: None } => {
                Queued::Push(container, value, set, operation)
            }
            Event::Pop { container, state_type, site, data: None, call } => {
                Queued::Pop(container, state_type, site, call.copied())
            }
            Event::Instant { container, value, data: None } => Queued::Instant(container, value),
            Event::Variable { container, variable, change, amount, value } => {
                Queued::Variable(container, variable, change, [amount, value])
            }
            Event::LinkStart(arrow, None) => {
                self.arrows.push(*arrow);
                Queued::LinkStart
            }
            Event::LinkEnd(arrow, None) => {
                self.arrows.push(*arrow);
                Queued::LinkEnd
            }
            _ => unreachable!("it is no common event"),
        };
        self.events.push((time, queued));
    }

    /// Empties it into `writer`.
    fn write(&mut self, writer: &mut Writer, catalog: &Catalog) -> io::Result<()> {
        let (mut arrows, mut transitions) = (self.arrows.iter(), self.transitions.as_slice());
        let mut arrow = || arrows.next().expect("each link has added its arrow");
        for (time, queued) in &self.events {
            let event = match *queued {
                Queued::Create(container) => Event::Create(container),
                Queued::Destroy(container) => Event::Destroy(container),
                Queued::Push(container, value, set, operation) => {
                    Event::Push { container, value, set, operation, data: None }
                }
                Queued::Pop(container, state_type, site, ref call) => {
                    Event::Pop { container, state_type, site, data: None, call: call.as_ref() }
                }
                Queued::Instant(container, value) => {
                    Event::Instant { container, value, data: None }
                }
                Queued::Variable(container, variable, change, [amount, value]) => {
                    Event::Variable { container, variable, change, amount, value }
                }
                Queued::LinkStart => Event::LinkStart(arrow(), None),
                Queued::LinkEnd => Event::LinkEnd(arrow(), None),
                Queued::Batch(length) => {
                    writer.batch(catalog, transitions.split_off(..length).unwrap_or_default())?;
                    continue;
                }
            };
            writer.event(catalog, *time, &event)?;
        }
        self.events.clear();
        self.arrows.clear();
        self.transitions.clear();
        Ok(())
    }
}

/// The second thread, as the first sees it.
struct Helper {
    thread: JoinHandle<io::Result<()>>,
    full: SyncSender<Chunk>,
    emptied: Receiver<Chunk>,
    /// How many containers its catalog has.
    containers: usize,
}

pub(in crate::formats::paje) struct Pipeline {
    /// It is in `lent` while there is a helper.
    writer: Option<Box<Writer>>,
    lent: Arc<Mutex<Option<Box<Writer>>>>,
    helper: Option<Helper>,
    chunk: Chunk,
    /// How many events the calling thread has written since the last that wasn't common.
    series: usize,
}

impl Pipeline {
    pub fn new(writer: Writer) -> Self {
        let (writer, lent, chunk) = (Some(Box::new(writer)), Arc::default(), Chunk::default());
        Self { writer, lent, helper: None, chunk, series: 0 }
    }

    /// Counts common events that the calling thread has written.
    #[inline]
    fn count(&mut self, events: usize, catalog: &Catalog) {
        self.series += events;
        if self.series >= MIN_SERIES + EVENTS_PER_CONTAINER * catalog.containers.len() {
            self.start_helper(catalog);
        }
    }

    /// Does nothing if there is no core for a thread, or it can't be started.
    #[cold]
    fn start_helper(&mut self, catalog: &Catalog) {
        self.series = 0;
        if !thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
            return;
        }
        let (full, waiting) = mpsc::sync_channel::<Chunk>(WAITING_CHUNKS);
        let (give_back, emptied) = mpsc::sync_channel(WAITING_CHUNKS + 2);
        let (lent, own_catalog) = (Arc::clone(&self.lent), catalog.clone());
        let write = move || {
            never_record_this_thread();
            let mut writer = lock(&lent);
            for mut chunk in waiting {
                chunk.write(writer.as_mut().expect("it was lent"), &own_catalog)?;
                _ = give_back.try_send(chunk);
            }
            Ok(())
        };
        *lock(&self.lent) = self.writer.take();
        // The program's signals must go to the program's threads.
        match unrecorded(|| with_signals_blocked(|| thread::Builder::new().spawn(write))) {
            Ok(thread) => {
                let containers = catalog.containers.len();
                self.helper = Some(Helper { thread, full, emptied, containers });
            }
            Err(_) => self.writer = lock(&self.lent).take(),
        }
    }

    #[inline]
    fn hand_over_if_full(&mut self) -> io::Result<()> {
        let is_full = self.chunk.events.len() + self.chunk.transitions.len() >= CHUNK_EVENTS;
        // The thread only stops taking chunks after an error.
        if is_full && !self.hand_over() { self.end_helper() } else { Ok(()) }
    }

    /// Returns whether the thread has taken the chunk.
    #[inline(never)]
    fn hand_over(&mut self) -> bool {
        let Some(Helper { full, emptied, .. }) = &self.helper else { return false };
        unrecorded(|| {
            let is_taken = full.send(std::mem::take(&mut self.chunk)).is_ok();
            self.chunk = emptied.try_recv().unwrap_or_default();
            is_taken
        })
    }

    /// Waits until the thread has written all events so far, and takes the writer back.
    #[cold]
    fn end_helper(&mut self) -> io::Result<()> {
        self.hand_over();
        let Some(Helper { thread, full, .. }) = self.helper.take() else { return Ok(()) };
        let ended = unrecorded(|| {
            drop(full);
            thread.join()
        });
        self.writer = lock(&self.lent).take();
        ended.unwrap_or_else(|_| Err(io::Error::other("the thread that writes it has panicked")))
    }

    fn own_writer(&mut self) -> &mut Writer {
        self.writer.as_mut().expect("there is no helper")
    }
}

impl Sink for Pipeline {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let is_common = match *event {
            // A Paje file has no line for these.
            Event::Replay(..) | Event::Wait { .. } => return Ok(()),
            Event::Push { data, .. } | Event::Pop { data, .. } | Event::Instant { data, .. } => {
                data.is_none()
            }
            Event::LinkStart(_, records) | Event::LinkEnd(_, records) => records.is_none(),
            Event::Create(id) => {
                self.helper.as_ref().is_none_or(|it| it.containers > id.0 as usize)
            }
            Event::Destroy(_) | Event::Variable { .. } => true,
            Event::Note(_) => false,
        };
        if self.helper.is_some() {
            if is_common {
                self.chunk.add(time, event);
                return self.hand_over_if_full();
            }
            self.end_helper()?;
        }
        self.own_writer().event(catalog, time, event)?;
        if is_common {
            self.count(1, catalog)
        } else {
            self.series = 0
        }
        Ok(())
    }

    fn batch(&mut self, catalog: &Catalog, batch: &[Transition]) -> io::Result<()> {
        if self.helper.is_none() {
            return self
                .own_writer()
                .batch(catalog, batch)
                .map(|()| self.count(batch.len(), catalog));
        }
        self.chunk.events.push((Time::ZERO, Queued::Batch(batch.len())));
        self.chunk.transitions.extend_from_slice(batch);
        self.hand_over_if_full()
    }
}

impl Format for Pipeline {
    fn finish(
        mut self: Box<Self>,
        counts: &mut Counts,
        findings: &mut Findings,
    ) -> io::Result<Staged> {
        self.end_helper()?;
        self.writer.take().expect("there is no helper").finish(counts, findings)
    }
}

impl Drop for Pipeline {
    /// The file of an output that fails is removed before the caller hears of that.
    fn drop(&mut self) {
        _ = self.end_helper();
    }
}
