//! Steps from a stack frame to that of its caller. `framehop` reads the unwind tables. Most frames
//! have a fixed size, and a step out of those is then two loads.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind,
    UnwindRegsNative, Unwinder as _, UnwinderNative,
};

use super::Caller;
use super::modules::Module;

/// The unwinder of one thread. Most threads never need one.
#[derive(Default)]
pub struct Unwinder(Option<Box<State>>);

struct State {
    unwinder: UnwinderNative<Arc<[u8]>, MayAllocateDuringUnwind>,
    cache: CacheNative<MayAllocateDuringUnwind>,
    modules: Vec<&'static Module>,
    stack: Range<usize>,
}

/// The layout of a frame of fixed size. Offsets count from its stack pointer.
#[derive(Clone, Copy)]
pub struct FixedFrame {
    size: u16,
    return_address: u16,
    /// Where the caller's frame pointer is saved, if the function changes it.
    frame_pointer: Option<u16>,
}

impl FixedFrame {
    /// # Safety
    ///
    /// `frame` is a live frame of this thread, at the address that the layout was found for.
    #[inline(always)]
    pub unsafe fn caller_of(self, frame: Caller) -> Caller {
        let at = |offset: u16| frame.stack_pointer + usize::from(offset);
        // SAFETY: The caller's contract. The offsets lie within the frame.
        let read = |offset| unsafe { ptr::with_exposed_provenance::<usize>(at(offset)).read() };
        Caller {
            return_address: read(self.return_address),
            stack_pointer: at(self.size),
            frame_pointer: self.frame_pointer.map_or(frame.frame_pointer, read),
        }
    }
}

impl Unwinder {
    /// Lets it step out of the functions of `module`.
    pub fn add_module(&mut self, module: &'static Module) {
        let state = self.0.get_or_insert_with(|| {
            let (unwinder, cache) = Default::default();
            Box::new(State { unwinder, cache, modules: Vec::new(), stack: own_stack() })
        });
        if state.modules.iter().any(|&known| ptr::eq(known, module)) {
            return;
        }
        state.modules.push(module);
        let (mapping, binary) = (&module.mapping, module.mapping.open());
        let section = |name| {
            let found = binary.as_ref().and_then(|binary| binary.section(name));
            found.map(|section| (section.addresses, Arc::from(section.bytes))).unzip()
        };
        let (eh_frame_svma, eh_frame) = section(".eh_frame");
        let (eh_frame_hdr_svma, eh_frame_hdr) = section(".eh_frame_hdr");
        let sections = ExplicitModuleSectionInfo {
            eh_frame_svma,
            eh_frame,
            eh_frame_hdr_svma,
            eh_frame_hdr,
            ..Default::default()
        };
        let code = mapping.code.start as u64..mapping.code.end as u64;
        state.unwinder.add_module(framehop::Module::new(
            String::new(),
            code,
            mapping.bias as u64,
            sections,
        ));
    }

    /// The layout of the frames that return to `return_address`, if their size is fixed.
    pub fn fixed_frame(&mut self, return_address: usize) -> Option<FixedFrame> {
        // A step on a stack in which each word holds its own address shows where each value is from.
        let (stack_pointer, frame_pointer) = (1 << 32, 1 << 40);
        let frame = Caller { return_address, stack_pointer, frame_pointer };
        let caller = self.0.as_mut()?.step(frame, Ok)?;
        let offset = |address: usize| u16::try_from(address.checked_sub(stack_pointer)?).ok();
        let size = offset(caller.stack_pointer)?;
        let within = |address| offset(address).filter(|&offset| offset < size && offset % 8 == 0);
        let is_kept = caller.frame_pointer == frame_pointer;
        let frame_pointer = if is_kept { None } else { Some(within(caller.frame_pointer)?) };
        Some(FixedFrame { size, return_address: within(caller.return_address)?, frame_pointer })
    }

    /// The frame that has called `frame`.
    pub fn caller_of(&mut self, frame: Caller) -> Option<Caller> {
        let state = self.0.as_mut()?;
        // A coroutine runs on a stack whose end is unknown.
        let is_known = state.stack.contains(&frame.stack_pointer);
        let live = is_known.then(|| frame.stack_pointer..state.stack.end - size_of::<u64>())?;
        state.step(frame, |address| {
            let word = ptr::with_exposed_provenance::<u64>(address as usize);
            // SAFETY: The address lies in the part of this thread's stack that is in use.
            live.contains(&word.addr()).then(|| unsafe { word.read_unaligned() }).ok_or(())
        })
    }
}

impl State {
    fn step(
        &mut self,
        frame: Caller,
        mut read: impl FnMut(u64) -> Result<u64, ()>,
    ) -> Option<Caller> {
        let [ip, sp, fp] =
            [frame.return_address, frame.stack_pointer, frame.frame_pointer].map(|it| it as u64);
        let (address, mut registers) =
            (FrameAddress::from_return_address(ip)?, UnwindRegsNative::new(ip, sp, fp));
        let found = self.unwinder.unwind_frame(address, &mut registers, &mut self.cache, &mut read);
        #[cfg(target_arch = "x86_64")]
        let frame_pointer = registers.bp();
        #[cfg(target_arch = "aarch64")]
        let frame_pointer = registers.fp();
        Some(Caller {
            return_address: found.ok()?? as usize,
            stack_pointer: registers.sp() as usize,
            frame_pointer: frame_pointer as usize,
        })
    }
}

/// The addresses of this thread's stack, or none if they are unknown.
fn own_stack() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: The attributes are only used once they are set, and all places outlive the calls.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start.addr()..start.addr() + size
}
