//! Reads an archive: its global definitions, and then one location after the other.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::{io, ptr, slice};

use super::{Handle, Library, Status, Text, c_path, text};
use crate::otf2::records::{
    Access, CollectiveEnd, Definition, Envelope, Event, Group, Location, LocationRef, Region,
    Ticks, UNDEFINED, Value, Values,
};

/// The values of `OTF2_CallbackCode`.
const GO_ON: c_int = 0;
const INTERRUPT: c_int = 1;
const MEASUREMENT_OFF: u8 = 2;
const GROUP_HAS_WORLD_RANKS: u32 = 1;

unsafe extern "C" {
    fn free(memory: *mut c_void);
}

type TakeEvent<'a> = &'a mut dyn FnMut(Ticks, Event, &Values) -> io::Result<()>;

/// What the callbacks of events get as their user data.
struct Listener<'a> {
    library: &'static Library,
    take: TakeEvent<'a>,
    values: Vec<(u32, Value)>,
    error: Option<io::Error>,
}

impl Listener<'_> {
    /// # Safety
    ///
    /// `list` is the attribute list that the callback was given.
    unsafe fn pass_on(
        &mut self,
        time: Ticks,
        event: Option<Event>,
        list: Handle,
    ) -> io::Result<()> {
        if matches!(event, Some(Event::Enter(_) | Event::Leave(_))) {
            // SAFETY: The list is valid during the callback, and the index is within it.
            unsafe {
                for index in 0..self.library.OTF2_AttributeList_GetNumberOfElements(list)? {
                    let (mut id, mut kind, mut bits) = (0, 0, 0);
                    self.library.OTF2_AttributeList_GetAttributeByIndex(
                        list, index, &mut id, &mut kind, &mut bits,
                    )?;
                    self.values.extend(Value::decode(kind, bits).map(|value| (id, value)));
                }
            }
        }
        let taken = event.map_or(Ok(()), |event| (self.take)(time, event, &self.values));
        self.values.clear();
        taken
    }
}

/// # Safety
///
/// `first` points to `count` items, unless there are none.
unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 || first.is_null() {
        &[]
    } else {
        // SAFETY: The caller's contract.
        unsafe { slice::from_raw_parts(first, count as usize) }
    }
}

/// Has `callbacks` call `function` for a kind of record, unless the library is too old to know it.
///
/// # Safety
///
/// `setter` is a setter of that set of callbacks, and `function` has the type that it takes.
unsafe fn register(library: &Library, setter: &str, callbacks: Handle, function: *const ()) {
    type Setter = unsafe extern "C" fn(Handle, *const ()) -> Status;
    // SAFETY: The caller's contract.
    unsafe { _ = library.file.get::<Setter>(setter.as_bytes()).map(|set| set(callbacks, function)) }
}

/// Each row is a kind of record, its leading fields, and the `Definition` that it becomes.
macro_rules! on_definitions {
    ($library:ident, $callbacks:ident: $($name:ident($($field:tt: $kind:ty),*) => $made:expr;)*) => {$({
        unsafe extern "C" fn callback(all: *mut Vec<Definition>, $($field: $kind),*) -> c_int {
            // SAFETY: The user data is that of `definitions`, and the library vouches for the fields.
            unsafe { (*all).push($made) };
            GO_ON
        }
        let setter = concat!("OTF2_GlobalDefReaderCallbacks_Set", stringify!($name), "Callback");
        register($library, setter, $callbacks, callback as *const ());
    })*};
}

/// Each row is a kind of record, its leading fields, and the `Event` that it becomes, if any.
macro_rules! on_events {
    ($library:ident, $callbacks:ident, $listener:ident: $($name:ident($($field:tt: $kind:ty),*) => $made:expr;)*) => {$({
        unsafe extern "C" fn callback(
            _location: u64, time: u64, _position: u64, $listener: &mut Listener<'_>, list: Handle, $($field: $kind),*
        ) -> c_int {
            // SAFETY: The library vouches for the fields and for the list.
            $listener.error = unsafe { let event = $made.into(); $listener.pass_on(time, event, list) }.err();
            if $listener.error.is_some() { INTERRUPT } else { GO_ON }
        }
        let setter = concat!("OTF2_EvtReaderCallbacks_Set", stringify!($name), "Callback");
        register($library, setter, $callbacks, callback as *const ());
    })*};
}

/// # Safety
///
/// `callbacks` is an `OTF2_GlobalDefReaderCallbacks`, whose user data will be a `Vec<Definition>`.
unsafe fn listen_to_definitions(library: &Library, callbacks: Handle) {
    // SAFETY: The fields are those of the callback types in OTF2's headers.
    unsafe {
        on_definitions! { library, callbacks:
            ClockProperties(ticks_per_second: u64, start: u64, length: u64) => Definition::Clock { ticks_per_second, start, length };
            String(id: u32, string: Text) => Definition::String(id, text(string));
            Attribute(id: u32, name: u32) => Definition::Attribute(id, name, Value::Unsigned(0));
            LocationGroup(id: u32, name: u32) => Definition::Process(id, name);
            Location(id: u64, name: u32, kind: u8, events: u64, process: u32) => Definition::Location(Location { id, name, kind, events, process });
            Region(id: u32, name: u32, canonical_name: u32, description: u32, role: u8, paradigm: u8)
                => Definition::Region(id, Region { name, canonical_name, description, role, paradigm });
            Group(id: u32, name: u32, kind: u8, paradigm: u8, flags: u32, count: u32, members: *const u64) => {
                let (has_world_ranks, members) = (flags & GROUP_HAS_WORLD_RANKS != 0, array(members, count).into());
                Definition::Group(id, name, Group { kind, paradigm, has_world_ranks, members })
            };
            Comm(id: u32, name: u32, group: u32) => Definition::Communicator(id, name, group, None);
            InterComm(id: u32, name: u32, one: u32, other: u32) => Definition::Communicator(id, name, one, Some(other));
            RmaWin(id: u32, _: u32, communicator: u32) => Definition::Window(id, communicator);
            MetricMember(id: u32, name: u32) => Definition::MetricMember(id, name, UNDEFINED);
            MetricClass(id: u32, count: u8, members: *const u32) => Definition::Metric(id, array(members, count.into()).into());
            MetricInstance(id: u32, class: u32) => Definition::MetricInstance(id, class);
            CallingContext(id: u32, region: u32) => Definition::CallingContext(id, region);
        }
    }
}

/// # Safety
///
/// `callbacks` is an `OTF2_EvtReaderCallbacks`, whose user data will be a [`Listener`].
unsafe fn listen_to_events(library: &Library, callbacks: Handle) {
    // SAFETY: The fields are those of the callback types in OTF2's headers.
    unsafe {
        on_events! { library, callbacks, listener:
            ProgramBegin(name: u32) => Event::Begin(name);
            ProgramEnd() => Event::End;
            ThreadBegin() => Event::Begin(UNDEFINED);
            ThreadEnd() => Event::End;
            Enter(region: u32) => Event::Enter(region);
            Leave(region: u32) => Event::Leave(region);
            CallingContextEnter(context: u32) => Event::EnterContext(context);
            CallingContextLeave(context: u32) => Event::LeaveContext(context);
            MpiSend(peer: u32, communicator: u32, tag: u32, bytes: u64) => Event::Send(Envelope { peer, communicator, tag, bytes }, None);
            MpiRecv(peer: u32, communicator: u32, tag: u32, bytes: u64) => Event::Receive(Envelope { peer, communicator, tag, bytes }, None);
            MpiIsend(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64) => Event::Send(Envelope { peer, communicator, tag, bytes }, Some(request));
            MpiIrecv(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64) => Event::Receive(Envelope { peer, communicator, tag, bytes }, Some(request));
            MpiIsendComplete(request: u64) => Event::SendComplete(request);
            MpiIrecvRequest(request: u64) => Event::ReceiveRequest(request);
            MpiRequestCancelled(request: u64) => Event::Cancelled(request);
            MpiCollectiveEnd(operation: u8, communicator: u32, root: u32, sent: u64, received: u64)
                => Event::Collective(CollectiveEnd { operation, communicator, root, sent, received }, None);
            NonBlockingCollectiveRequest(request: u64) => Event::CollectiveRequest(request);
            NonBlockingCollectiveComplete(operation: u8, communicator: u32, root: u32, sent: u64, received: u64, request: u64)
                => Event::Collective(CollectiveEnd { operation, communicator, root, sent, received }, Some(request));
            RmaPut(window: u32, target: u32, bytes: u64) => Event::Access(Access { is_put: true, window, target, bytes });
            RmaGet(window: u32, target: u32, bytes: u64) => Event::Access(Access { is_put: false, window, target, bytes });
            RmaCollectiveEnd(operation: u8, _: u32, window: u32) => Event::WindowCollective(operation, window);
            MeasurementOnOff(mode: u8) => (mode == MEASUREMENT_OFF).then_some(Event::MeasurementOff);
            Metric(metric: u32, count: u8, kinds: *const u8, values: *const u64) => {
                let all = array(kinds, count.into()).iter().zip(array(values, count.into())).zip(0..);
                listener.values.extend(all.filter_map(|((&kind, &bits), place)| Some((place, Value::decode(kind, bits)?))));
                Event::Metric(metric)
            };
        }
    }
}

/// An open archive. It gives the events of each location once.
pub struct Reader {
    library: &'static Library,
    reader: Handle,
    callbacks: Handle,
}

impl Reader {
    pub fn open(anchor: &Path) -> io::Result<Self> {
        let (library, anchor) = (Library::get()?, c_path(anchor)?);
        // SAFETY: The path is a C string, and the handles are those that the library has just made.
        unsafe {
            let reader = library.OTF2_Reader_Open(anchor.as_ptr())?;
            let opened =
                Self { library, reader, callbacks: library.OTF2_EvtReaderCallbacks_New()? };
            listen_to_events(library, opened.callbacks);
            library.OTF2_Reader_SetSerialCollectiveCallbacks(reader)?;
            Ok(opened)
        }
    }

    /// The archive's creator and its description.
    pub fn about(&self) -> io::Result<[String; 2]> {
        let mut texts = [ptr::null_mut(); 2];
        // SAFETY: The reader is open. Each function leaves a copy, which is ours to free.
        unsafe {
            self.library.OTF2_Reader_GetCreator(self.reader, &mut texts[0])?;
            self.library.OTF2_Reader_GetDescription(self.reader, &mut texts[1])?;
            Ok(texts.map(|copy| (text(copy), free(copy.cast())).0))
        }
    }

    pub fn definitions(&mut self) -> io::Result<Vec<Definition>> {
        let (library, reader, mut all) = (self.library, self.reader, Vec::<Definition>::new());
        // SAFETY: The reader is open, and only uses `all` while it reads. It copies the callbacks.
        unsafe {
            let part = library.OTF2_Reader_GetGlobalDefReader(reader)?;
            let callbacks = library.OTF2_GlobalDefReaderCallbacks_New()?;
            listen_to_definitions(library, callbacks);
            library.OTF2_Reader_RegisterGlobalDefCallbacks(
                reader,
                part,
                callbacks,
                (&raw mut all).cast(),
            )?;
            library.OTF2_GlobalDefReaderCallbacks_Delete(callbacks)?;
            library.OTF2_Reader_ReadAllGlobalDefinitions(reader, part, &mut 0)?;
        }
        Ok(all)
    }

    /// Chooses the locations whose [`events`](Self::events) will be asked for.
    pub fn select(&mut self, locations: impl Iterator<Item = LocationRef>) -> io::Result<()> {
        // SAFETY: The reader is open.
        unsafe {
            for location in locations {
                self.library.OTF2_Reader_SelectLocation(self.reader, location)?;
            }
            self.library.OTF2_Reader_OpenDefFiles(self.reader)?;
            self.library.OTF2_Reader_OpenEvtFiles(self.reader).map(drop)
        }
    }

    /// Hands over a location's events, with global ids and corrected times. Returns how many it
    /// has, counting the kinds that are skipped.
    pub fn events(&mut self, location: LocationRef, take: TakeEvent<'_>) -> io::Result<u64> {
        let (&mut Self { library, reader, callbacks }, mut count) = (self, 0);
        let mut listener = Listener { library, take, values: Vec::new(), error: None };
        // SAFETY: The reader is open. The part that is given `listener` is closed before that goes.
        unsafe {
            let part = library.OTF2_Reader_GetEvtReader(reader, location)?;
            // A location need not have definitions of its own.
            if let Ok(own) = library.OTF2_Reader_GetDefReader(reader, location) {
                library.OTF2_Reader_ReadAllLocalDefinitions(reader, own, &mut 0)?;
                library.OTF2_Reader_CloseDefReader(reader, own)?;
            }
            library.OTF2_Reader_RegisterEvtCallbacks(
                reader,
                part,
                callbacks,
                (&raw mut listener).cast(),
            )?;
            let read = library.OTF2_Reader_ReadAllLocalEvents(reader, part, &mut count);
            library.OTF2_Reader_CloseEvtReader(reader, part)?;
            listener.error.map_or(read, Err).map(|_| count)
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: Both are open, and are not used again.
        unsafe {
            _ = self.library.OTF2_EvtReaderCallbacks_Delete(self.callbacks);
            _ = self.library.OTF2_Reader_Close(self.reader);
        }
    }
}
