//! Loads the OTF2 library, and wraps it in a [`Reader`] and a [`Writer`].
//!
//! The signatures are those of version 3. Version 2 lacks the non-blocking collectives and the
//! inter-communicators, and the last parameter of four definitions. C's calling conventions let a
//! function ignore its last arguments, so one binding serves both: the callbacks leave those
//! parameters out, and the writer passes them.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

mod read;
mod write;

use std::cell::Cell;
use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::path::Path;
use std::sync::LazyLock;
use std::{env, io, ptr};

pub use read::Reader;
pub use write::Writer;

/// The variable that names the library's file.
const VARIABLE: &str = "INSTR_OTF2_LIBRARY";
/// Its name, and Debian's name for it.
const NAMES: [&str; 2] = ["otf2", "open-trace-format2"];
/// The endings of the files of OTF2 3, of OTF2 2, and of a development package.
const VERSIONS: [&str; 3] = [".10", ".7", ""];

/// A pointer to one of the library's objects.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(*mut c_void);

/// An `OTF2_ErrorCode`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Status(c_int);

type Text = *const c_char;
type ErrorCallback =
    extern "C" fn(*mut c_void, Text, u64, Text, Status, Text, *mut c_void) -> Status;

thread_local! {
    /// The first error since a function was called. Later ones only pass it on.
    static FIRST_ERROR: Cell<Option<Status>> = const { Cell::new(None) };
}

/// Keeps the library from printing its errors.
extern "C" fn note_error(
    _: *mut c_void,
    _: Text,
    _: u64,
    _: Text,
    status: Status,
    _: Text,
    _: *mut c_void,
) -> Status {
    // Negative codes are warnings.
    FIRST_ERROR.set(FIRST_ERROR.get().or((status.0 > 0).then_some(status)));
    status
}

/// What a function returns.
trait Outcome: Copy {
    fn has_failed(self) -> bool {
        false
    }
}

impl Outcome for Status {
    fn has_failed(self) -> bool {
        self.0 != 0
    }
}

impl Outcome for Handle {
    fn has_failed(self) -> bool {
        self.0.is_null()
    }
}

impl Outcome for () {}
impl Outcome for u32 {}
impl Outcome for Text {}
impl Outcome for Option<ErrorCallback> {}

/// Gives `Library` a method for each function, which fails if the function does or is missing.
macro_rules! functions {
    ($($name:ident($($parameter:ident: $kind:ty),*) -> $result:ty;)*) => {
        struct Library {
            file: libloading::Library,
            $($name: Option<unsafe extern "C" fn($($kind),*) -> $result>,)*
        }

        impl Library {
            fn of(file: libloading::Library) -> Self {
                Self {
                    // SAFETY: The type is the one in OTF2's headers, and `file` is never unloaded.
                    $($name: unsafe { file.get(stringify!($name).as_bytes()) }.ok().map(|it| *it),)*
                    file,
                }
            }

            $(unsafe fn $name(&self, $($parameter: $kind),*) -> io::Result<$result> {
                let missing = concat!("the OTF2 library is too old: it lacks ", stringify!($name));
                let function = self.$name.ok_or_else(|| io::Error::new(io::ErrorKind::Unsupported, missing))?;
                FIRST_ERROR.set(None);
                // SAFETY: The caller keeps the function's contract.
                let result = unsafe { function($($parameter),*) };
                if result.has_failed() { Err(self.last_error()) } else { Ok(result) }
            })*
        }
    };
}

functions! {
    OTF2_Error_RegisterCallback(callback: ErrorCallback, data: *mut c_void) -> Option<ErrorCallback>;
    OTF2_Error_GetDescription(status: Status) -> Text;

    OTF2_AttributeList_New() -> Handle;
    OTF2_AttributeList_Delete(list: Handle) -> Status;
    OTF2_AttributeList_AddAttribute(list: Handle, id: u32, kind: u8, value: u64) -> Status;
    OTF2_AttributeList_GetNumberOfElements(list: Handle) -> u32;
    OTF2_AttributeList_GetAttributeByIndex(list: Handle, index: u32, id: &mut u32, kind: &mut u8, value: &mut u64) -> Status;

    OTF2_Reader_Open(anchor: Text) -> Handle;
    OTF2_Reader_Close(reader: Handle) -> Status;
    OTF2_Reader_SetSerialCollectiveCallbacks(reader: Handle) -> Status;
    OTF2_Reader_GetCreator(reader: Handle, text: &mut *mut c_char) -> Status;
    OTF2_Reader_GetDescription(reader: Handle, text: &mut *mut c_char) -> Status;
    OTF2_Reader_GetGlobalDefReader(reader: Handle) -> Handle;
    OTF2_GlobalDefReaderCallbacks_New() -> Handle;
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks: Handle) -> ();
    OTF2_Reader_RegisterGlobalDefCallbacks(reader: Handle, part: Handle, callbacks: Handle, data: *mut c_void) -> Status;
    OTF2_Reader_ReadAllGlobalDefinitions(reader: Handle, part: Handle, count: &mut u64) -> Status;
    OTF2_Reader_SelectLocation(reader: Handle, location: u64) -> Status;
    OTF2_Reader_OpenDefFiles(reader: Handle) -> Status;
    OTF2_Reader_OpenEvtFiles(reader: Handle) -> Status;
    OTF2_Reader_GetDefReader(reader: Handle, location: u64) -> Handle;
    OTF2_Reader_ReadAllLocalDefinitions(reader: Handle, part: Handle, count: &mut u64) -> Status;
    OTF2_Reader_CloseDefReader(reader: Handle, part: Handle) -> Status;
    OTF2_Reader_GetEvtReader(reader: Handle, location: u64) -> Handle;
    OTF2_EvtReaderCallbacks_New() -> Handle;
    OTF2_EvtReaderCallbacks_Delete(callbacks: Handle) -> ();
    OTF2_Reader_RegisterEvtCallbacks(reader: Handle, part: Handle, callbacks: Handle, data: *mut c_void) -> Status;
    OTF2_Reader_ReadAllLocalEvents(reader: Handle, part: Handle, count: &mut u64) -> Status;
    OTF2_Reader_CloseEvtReader(reader: Handle, part: Handle) -> Status;

    OTF2_Archive_Open(folder: Text, name: Text, mode: u8, event_chunk: u64, definition_chunk: u64, substrate: u8, compression: u8) -> Handle;
    OTF2_Archive_Close(archive: Handle) -> Status;
    OTF2_Archive_SetFlushCallbacks(archive: Handle, callbacks: &'static write::FlushCallbacks, data: *mut c_void) -> Status;
    OTF2_Archive_SetSerialCollectiveCallbacks(archive: Handle) -> Status;
    OTF2_Archive_SetCreator(archive: Handle, text: Text) -> Status;
    OTF2_Archive_SetDescription(archive: Handle, text: Text) -> Status;
    OTF2_Archive_OpenEvtFiles(archive: Handle) -> Status;
    OTF2_Archive_CloseEvtFiles(archive: Handle) -> Status;
    OTF2_Archive_OpenDefFiles(archive: Handle) -> Status;
    OTF2_Archive_CloseDefFiles(archive: Handle) -> Status;
    OTF2_Archive_GetEvtWriter(archive: Handle, location: u64) -> Handle;
    OTF2_Archive_CloseEvtWriter(archive: Handle, writer: Handle) -> Status;
    OTF2_Archive_GetDefWriter(archive: Handle, location: u64) -> Handle;
    OTF2_Archive_CloseDefWriter(archive: Handle, writer: Handle) -> Status;
    OTF2_Archive_GetGlobalDefWriter(archive: Handle) -> Handle;

    OTF2_EvtWriter_GetNumberOfEvents(to: Handle, count: &mut u64) -> Status;
    OTF2_EvtWriter_ProgramBegin(to: Handle, list: Handle, time: u64, name: u32, count: u32, arguments: *const u32) -> Status;
    OTF2_EvtWriter_ProgramEnd(to: Handle, list: Handle, time: u64, status: i64) -> Status;
    OTF2_EvtWriter_Enter(to: Handle, list: Handle, time: u64, region: u32) -> Status;
    OTF2_EvtWriter_Leave(to: Handle, list: Handle, time: u64, region: u32) -> Status;
    OTF2_EvtWriter_MpiSend(to: Handle, list: Handle, time: u64, peer: u32, comm: u32, tag: u32, bytes: u64) -> Status;
    OTF2_EvtWriter_MpiRecv(to: Handle, list: Handle, time: u64, peer: u32, comm: u32, tag: u32, bytes: u64) -> Status;
    OTF2_EvtWriter_MpiIsend(to: Handle, list: Handle, time: u64, peer: u32, comm: u32, tag: u32, bytes: u64, request: u64) -> Status;
    OTF2_EvtWriter_MpiIrecv(to: Handle, list: Handle, time: u64, peer: u32, comm: u32, tag: u32, bytes: u64, request: u64) -> Status;
    OTF2_EvtWriter_MpiIsendComplete(to: Handle, list: Handle, time: u64, request: u64) -> Status;
    OTF2_EvtWriter_MpiIrecvRequest(to: Handle, list: Handle, time: u64, request: u64) -> Status;
    OTF2_EvtWriter_MpiCollectiveBegin(to: Handle, list: Handle, time: u64) -> Status;
    OTF2_EvtWriter_MpiCollectiveEnd(to: Handle, list: Handle, time: u64, operation: u8, comm: u32, root: u32, sent: u64, received: u64) -> Status;
    OTF2_EvtWriter_NonBlockingCollectiveRequest(to: Handle, list: Handle, time: u64, request: u64) -> Status;
    OTF2_EvtWriter_NonBlockingCollectiveComplete(to: Handle, list: Handle, time: u64, operation: u8, comm: u32, root: u32, sent: u64, received: u64, request: u64) -> Status;
    OTF2_EvtWriter_RmaPut(to: Handle, list: Handle, time: u64, window: u32, target: u32, bytes: u64, id: u64) -> Status;
    OTF2_EvtWriter_RmaGet(to: Handle, list: Handle, time: u64, window: u32, target: u32, bytes: u64, id: u64) -> Status;
    OTF2_EvtWriter_RmaOpCompleteBlocking(to: Handle, list: Handle, time: u64, window: u32, id: u64) -> Status;
    OTF2_EvtWriter_Metric(to: Handle, list: Handle, time: u64, metric: u32, count: u8, kinds: &u8, values: &u64) -> Status;

    OTF2_GlobalDefWriter_WriteClockProperties(to: Handle, resolution: u64, start: u64, length: u64, date: u64) -> Status;
    OTF2_GlobalDefWriter_WriteString(to: Handle, id: u32, text: Text) -> Status;
    OTF2_GlobalDefWriter_WriteParadigm(to: Handle, paradigm: u8, name: u32, class: u8) -> Status;
    OTF2_GlobalDefWriter_WriteAttribute(to: Handle, id: u32, name: u32, description: u32, kind: u8) -> Status;
    OTF2_GlobalDefWriter_WriteSystemTreeNode(to: Handle, id: u32, name: u32, class: u32, parent: u32) -> Status;
    OTF2_GlobalDefWriter_WriteLocationGroup(to: Handle, id: u32, name: u32, kind: u8, node: u32, creator: u32) -> Status;
    OTF2_GlobalDefWriter_WriteLocation(to: Handle, id: u64, name: u32, kind: u8, events: u64, group: u32) -> Status;
    OTF2_GlobalDefWriter_WriteRegion(to: Handle, id: u32, name: u32, canonical_name: u32, description: u32, role: u8, paradigm: u8, flags: u32, file: u32, first_line: u32, last_line: u32) -> Status;
    OTF2_GlobalDefWriter_WriteGroup(to: Handle, id: u32, name: u32, kind: u8, paradigm: u8, flags: u32, count: u32, members: *const u64) -> Status;
    OTF2_GlobalDefWriter_WriteComm(to: Handle, id: u32, name: u32, group: u32, parent: u32, flags: u32) -> Status;
    OTF2_GlobalDefWriter_WriteRmaWin(to: Handle, id: u32, name: u32, comm: u32, flags: u32) -> Status;
    OTF2_GlobalDefWriter_WriteMetricMember(to: Handle, id: u32, name: u32, description: u32, kind: u8, mode: u8, value_kind: u8, base: u8, exponent: i64, unit: u32) -> Status;
    OTF2_GlobalDefWriter_WriteMetricClass(to: Handle, id: u32, count: u8, members: *const u32, occurrence: u8, recorder: u8) -> Status;
}

impl Library {
    fn get() -> io::Result<&'static Self> {
        static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(Library::load);
        LIBRARY.as_ref().map_err(|reason| io::Error::other(reason.as_str()))
    }

    fn load() -> Result<Self, String> {
        // SAFETY: Loading runs the library's initialisers, and those of OTF2 have no conditions.
        let open = |file: OsString| unsafe { libloading::Library::new(file) };
        let mut usual = VERSIONS.into_iter().flat_map(|version| {
            NAMES.map(|name| {
                [libloading::library_filename(name), version.into()].into_iter().collect()
            })
        });
        let library = Self::of(match env::var_os(VARIABLE).filter(|file| !file.is_empty()) {
            Some(file) => open(file).map_err(|error| missing(&format!("{VARIABLE}: {error}")))?,
            None => usual.find_map(|file| open(file).ok()).ok_or(missing("none is installed"))?,
        });
        // SAFETY: The callback has the type `OTF2_ErrorCallback`, and uses no argument but the code.
        unsafe { library.OTF2_Error_RegisterCallback(note_error, ptr::null_mut()) }
            .map_err(|_| missing("the file that was found is another library"))?;
        Ok(library)
    }

    fn last_error(&self) -> io::Error {
        // SAFETY: The function takes any code, and returns a static string.
        let describe =
            |status| unsafe { self.OTF2_Error_GetDescription(status).map(|it| text(it)) };
        let reason = FIRST_ERROR.get().and_then(|status| describe(status).ok());
        io::Error::other(format!("OTF2 says: {}", reason.as_deref().unwrap_or("it failed")))
    }
}

fn missing(reason: &str) -> String {
    format!(
        "OTF2 needs the library libotf2, of version 2 or 3 ({reason}). Install the package \
         otf2-tools on Debian or Ubuntu, or otf2 on Fedora or with Spack, or set {VARIABLE} to the \
         library's file"
    )
}

/// Fails, with what to install, unless the library can be loaded.
pub fn require_library() -> io::Result<()> {
    Library::get().map(drop)
}

/// # Safety
///
/// `pointer` is null or a C string.
unsafe fn text(pointer: Text) -> String {
    // SAFETY: The caller's contract.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}
