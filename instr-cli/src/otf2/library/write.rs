//! Writes an archive: one location after the other, and then the global definitions.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::{io, ptr};

use super::{Handle, Library, c_path};
use crate::otf2::records::{
    Access, CollectiveEnd, Definition, Envelope, Event, Group, Location, LocationRef, Region,
    Ticks, UNDEFINED, Value, Values, paradigm,
};

/// The smallest and the largest chunk that OTF2 takes. A record must fit in one.
const CHUNK_BYTES: [u64; 2] = [256 << 10, 16 << 20];
const MAX_TEXT_CHARACTERS: usize = 32 << 10;
/// What a member of a group takes at most.
const MEMBER_BYTES: u64 = 10;

// Values of OTF2's enumerations.
const MODE_WRITE: u8 = 0;
const SUBSTRATE_POSIX: u8 = 1;
const COMPRESSION_NONE: u8 = 1;
const FLUSH: u8 = 1;
const PARADIGM_OF_PROCESSES: u8 = 0;
const GROUP_IS_PROCESS: u8 = 1;
const METRIC_OF_USER: u8 = 3;
const METRIC_HOLDS_UNTIL_NEXT: u8 = 1 | 3 << 4;
const METRIC_ASYNCHRONOUS: u8 = 2;
const BASE_DECIMAL: u8 = 1;
const RECORDER_CPU: u8 = 2;

/// An `OTF2_FlushCallbacks`. Without the second, a flush leaves no record.
#[repr(C)]
pub(super) struct FlushCallbacks {
    before: extern "C" fn(*mut c_void, u8, u64, *mut c_void, bool) -> u8,
    after: Option<extern "C" fn()>,
}

extern "C" fn always_flush(_: *mut c_void, _: u8, _: u64, _: *mut c_void, _: bool) -> u8 {
    FLUSH
}

static FLUSH_CALLBACKS: FlushCallbacks = FlushCallbacks { before: always_flush, after: None };

fn c_text(text: &str) -> CString {
    let text: String = text.replace('\0', " ").chars().take(MAX_TEXT_CHARACTERS).collect();
    CString::new(text).expect("it has no NUL")
}

/// An archive that is being written.
pub struct Writer {
    library: &'static Library,
    /// `None` once it is closed.
    archive: Option<Handle>,
    attributes: Handle,
    /// The location that is being written, and its writer.
    current: Option<(LocationRef, Handle)>,
}

impl Writer {
    /// Starts the archive that has this anchor file, with groups of up to `ranks` members.
    pub fn create(anchor: &Path, ranks: usize, about: [&str; 2]) -> io::Result<Self> {
        let (library, [creator, description]) = (Library::get()?, about.map(c_text));
        let folder = c_path(anchor.parent().unwrap_or(anchor))?;
        let name = c_path(anchor.file_stem().unwrap_or_default().as_ref())?;
        let [least, most] = CHUNK_BYTES;
        let chunk = (least + ranks as u64 * MEMBER_BYTES).min(most);
        // SAFETY: The texts are C strings, which the library copies, and the handle is its own.
        unsafe {
            let attributes = library.OTF2_AttributeList_New()?;
            let (folder, name) = (folder.as_ptr(), name.as_ptr());
            let archive = library.OTF2_Archive_Open(
                folder,
                name,
                MODE_WRITE,
                least,
                chunk,
                SUBSTRATE_POSIX,
                COMPRESSION_NONE,
            )?;
            let writer = Self { library, archive: Some(archive), attributes, current: None };
            library.OTF2_Archive_SetFlushCallbacks(archive, &FLUSH_CALLBACKS, ptr::null_mut())?;
            library.OTF2_Archive_SetSerialCollectiveCallbacks(archive)?;
            library.OTF2_Archive_SetCreator(archive, creator.as_ptr())?;
            library.OTF2_Archive_SetDescription(archive, description.as_ptr())?;
            library.OTF2_Archive_OpenEvtFiles(archive)?;
            library.OTF2_Archive_OpenDefFiles(archive)?;
            Ok(writer)
        }
    }

    fn archive(&self) -> Handle {
        self.archive.expect("only `finish` and `drop` close it")
    }

    pub fn begin_location(&mut self, location: LocationRef) -> io::Result<()> {
        // SAFETY: The archive is open.
        let writer = unsafe { self.library.OTF2_Archive_GetEvtWriter(self.archive(), location) }?;
        self.current = Some((location, writer));
        Ok(())
    }

    /// Returns the number of its events.
    pub fn end_location(&mut self) -> io::Result<u64> {
        let (library, archive, mut count) = (self.library, self.archive(), 0);
        let (location, writer) = self.current.take().expect("a location has begun");
        // SAFETY: The archive and the writer are open, and the writer is not used again.
        unsafe {
            library.OTF2_EvtWriter_GetNumberOfEvents(writer, &mut count)?;
            library.OTF2_Archive_CloseEvtWriter(archive, writer)?;
            // Some readers want a file of local definitions, even if it has none.
            let definitions = library.OTF2_Archive_GetDefWriter(archive, location)?;
            library.OTF2_Archive_CloseDefWriter(archive, definitions)?;
        }
        Ok(count)
    }

    /// A metric has one value. Version 2 of the library leaves out non-blocking collectives.
    #[rustfmt::skip]
    pub fn event(&mut self, time: Ticks, event: Event, values: &Values) -> io::Result<()> {
        let (otf2, list, (_, to)) = (self.library, self.attributes, self.current.expect("a location has begun"));
        let has_nonblocking_collectives = otf2.OTF2_EvtWriter_NonBlockingCollectiveRequest.is_some();
        // SAFETY: The writer and the list are open. The library empties the list with each event.
        unsafe {
            for &(id, value) in values.iter().filter(|_| !matches!(event, Event::Metric(_))) {
                let (kind, bits) = value.encode();
                otf2.OTF2_AttributeList_AddAttribute(list, id, kind, bits)?;
            }
            match event {
                Event::Begin(name) => otf2.OTF2_EvtWriter_ProgramBegin(to, list, time, name, 0, ptr::null()),
                // The exit status is undefined.
                Event::End => otf2.OTF2_EvtWriter_ProgramEnd(to, list, time, i64::MIN),
                Event::Enter(region) => otf2.OTF2_EvtWriter_Enter(to, list, time, region),
                Event::Leave(region) => otf2.OTF2_EvtWriter_Leave(to, list, time, region),
                Event::Send(Envelope { peer, communicator, tag, bytes }, request) => match request {
                    None => otf2.OTF2_EvtWriter_MpiSend(to, list, time, peer, communicator, tag, bytes),
                    Some(id) => otf2.OTF2_EvtWriter_MpiIsend(to, list, time, peer, communicator, tag, bytes, id),
                },
                Event::Receive(Envelope { peer, communicator, tag, bytes }, request) => match request {
                    None => otf2.OTF2_EvtWriter_MpiRecv(to, list, time, peer, communicator, tag, bytes),
                    Some(id) => otf2.OTF2_EvtWriter_MpiIrecv(to, list, time, peer, communicator, tag, bytes, id),
                },
                Event::SendComplete(id) => otf2.OTF2_EvtWriter_MpiIsendComplete(to, list, time, id),
                Event::ReceiveRequest(id) => otf2.OTF2_EvtWriter_MpiIrecvRequest(to, list, time, id),
                Event::CollectiveRequest(_) | Event::Collective(_, Some(_)) if !has_nonblocking_collectives => return Ok(()),
                Event::CollectiveBegin => otf2.OTF2_EvtWriter_MpiCollectiveBegin(to, list, time),
                Event::CollectiveRequest(id) => otf2.OTF2_EvtWriter_NonBlockingCollectiveRequest(to, list, time, id),
                Event::Collective(CollectiveEnd { operation, communicator, root, sent, received }, request) => match request {
                    None => otf2.OTF2_EvtWriter_MpiCollectiveEnd(to, list, time, operation, communicator, root, sent, received),
                    Some(id) => otf2.OTF2_EvtWriter_NonBlockingCollectiveComplete(to, list, time, operation, communicator, root, sent, received, id),
                },
                Event::Access(Access { is_put, window, target, bytes }) => {
                    let write = if is_put { Library::OTF2_EvtWriter_RmaPut } else { Library::OTF2_EvtWriter_RmaGet };
                    write(otf2, to, list, time, window, target, bytes, 0)?;
                    otf2.OTF2_EvtWriter_RmaOpCompleteBlocking(to, list, time, window, 0)
                }
                Event::Metric(metric) => {
                    let (kind, bits) = values[0].1.encode();
                    otf2.OTF2_EvtWriter_Metric(to, list, time, metric, 1, &kind, &bits)
                }
                _ => unreachable!("{event:?} is only read"),
            }?;
        }
        Ok(())
    }

    /// The string 0 must be the empty one. Each definition follows those that it refers to.
    #[rustfmt::skip]
    fn define(&mut self, to: Handle, definition: &Definition) -> io::Result<()> {
        let (otf2, empty) = (self.library, 0);
        // SAFETY: The writer is open, and each array is given with its length.
        unsafe {
            match *definition {
                // The date is undefined.
                Definition::Clock { ticks_per_second, start, length } => otf2.OTF2_GlobalDefWriter_WriteClockProperties(to, ticks_per_second, start, length, u64::MAX),
                Definition::String(id, ref text) => otf2.OTF2_GlobalDefWriter_WriteString(to, id, c_text(text).as_ptr()),
                Definition::Paradigm(name) => otf2.OTF2_GlobalDefWriter_WriteParadigm(to, paradigm::MPI, name, PARADIGM_OF_PROCESSES),
                Definition::Machine(name) => otf2.OTF2_GlobalDefWriter_WriteSystemTreeNode(to, 0, name, name, UNDEFINED),
                Definition::Attribute(id, name, value) => otf2.OTF2_GlobalDefWriter_WriteAttribute(to, id, name, empty, value.encode().0),
                Definition::Process(id, name) => otf2.OTF2_GlobalDefWriter_WriteLocationGroup(to, id, name, GROUP_IS_PROCESS, 0, UNDEFINED),
                Definition::Location(Location { id, name, kind, events, process }) => otf2.OTF2_GlobalDefWriter_WriteLocation(to, id, name, kind, events, process),
                Definition::Region(id, Region { name, canonical_name, description, role, paradigm }) => {
                    otf2.OTF2_GlobalDefWriter_WriteRegion(to, id, name, canonical_name, description, role, paradigm, 0, empty, 0, 0)
                }
                Definition::Group(id, name, Group { kind, paradigm, ref members, .. }) => {
                    otf2.OTF2_GlobalDefWriter_WriteGroup(to, id, name, kind, paradigm, 0, members.len() as u32, members.as_ptr())
                }
                Definition::Communicator(id, name, group, None) => otf2.OTF2_GlobalDefWriter_WriteComm(to, id, name, group, UNDEFINED, 0),
                Definition::Window(id, communicator) => otf2.OTF2_GlobalDefWriter_WriteRmaWin(to, id, empty, communicator, 0),
                Definition::MetricMember(id, name, unit) => {
                    let (double, _) = Value::Double(0.0).encode();
                    otf2.OTF2_GlobalDefWriter_WriteMetricMember(to, id, name, empty, METRIC_OF_USER, METRIC_HOLDS_UNTIL_NEXT, double, BASE_DECIMAL, 0, unit)
                }
                Definition::Metric(id, ref members) => {
                    otf2.OTF2_GlobalDefWriter_WriteMetricClass(to, id, members.len() as u8, members.as_ptr(), METRIC_ASYNCHRONOUS, RECORDER_CPU)
                }
                _ => unreachable!("{definition:?} is only read"),
            }?;
        }
        Ok(())
    }

    pub fn finish(mut self, definitions: &[Definition]) -> io::Result<()> {
        let (library, archive) = (self.library, self.archive());
        // SAFETY: The archive is open until the last call, and is not used after that.
        unsafe {
            library.OTF2_Archive_CloseEvtFiles(archive)?;
            library.OTF2_Archive_CloseDefFiles(archive)?;
            let to = library.OTF2_Archive_GetGlobalDefWriter(archive)?;
            definitions.iter().try_for_each(|definition| self.define(to, definition))?;
            self.archive = None;
            library.OTF2_Archive_Close(archive).map(drop)
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // SAFETY: Both are open, and are not used again.
        unsafe {
            _ = self.library.OTF2_AttributeList_Delete(self.attributes);
            _ = self.archive.map(|archive| self.library.OTF2_Archive_Close(archive));
        }
    }
}
