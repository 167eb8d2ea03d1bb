//! Steps from a stack frame to that of its caller. `framehop` caches the rule for each address, so
//! a step costs a few loads.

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

    /// The frame that has called `frame`.
    pub fn caller_of(&mut self, frame: Caller) -> Option<Caller> {
        let State { unwinder, cache, stack, .. } = &mut **self.0.as_mut()?;
        // A coroutine runs on a stack whose end is unknown.
        let live = stack
            .contains(&frame.stack_pointer)
            .then(|| frame.stack_pointer..stack.end - size_of::<u64>())?;
        let mut read = |address: u64| match live.contains(&(address as usize)) {
            // SAFETY: The address lies in the part of this thread's stack that is in use.
            true => Ok(unsafe {
                ptr::with_exposed_provenance::<u64>(address as usize).read_unaligned()
            }),
            false => Err(()),
        };
        let [ip, sp, fp] =
            [frame.return_address, frame.stack_pointer, frame.frame_pointer].map(|it| it as u64);
        let (address, mut registers) =
            (FrameAddress::from_return_address(ip)?, UnwindRegsNative::new(ip, sp, fp));
        let return_address =
            unwinder.unwind_frame(address, &mut registers, cache, &mut read).ok()??;
        #[cfg(target_arch = "x86_64")]
        let frame_pointer = registers.bp();
        #[cfg(target_arch = "aarch64")]
        let frame_pointer = registers.fp();
        Some(Caller {
            return_address: return_address as usize,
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
