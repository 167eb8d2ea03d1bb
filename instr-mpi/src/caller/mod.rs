//! Finds where in the program a call comes from.
//!
//! Each function and each call stack that leads to it is a call site of its own, so a call's
//! records don't grow. The journal holds the return addresses, and they are resolved after the run.

mod modules;
#[cfg_attr(has_trampolines, path = "unwind.rs")]
#[cfg_attr(not(has_trampolines), path = "no_unwind.rs")]
mod unwind;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;

use instr_core::__private::Site;
use instr_core::__private::mpi::RealCall;
use instr_core::Container;
use instr_core::mpi::Rank;
use instr_trace::sync::lock;
use modules::Module;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unwind::{FixedFrame, Unwinder};

/// How many frames of bindings are passed over at most.
const MAX_BINDING_FRAMES: usize = 16;

/// The registers of the program at its call. All are 0 where they are unknown.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Caller {
    pub return_address: usize,
    /// As it is once the call has returned.
    pub stack_pointer: usize,
    pub frame_pointer: usize,
}

/// The sites of all threads, by the address of the function's site and the return addresses.
static SITES: Mutex<BTreeMap<(usize, Vec<usize>), &'static Site>> = Mutex::new(BTreeMap::new());

/// The call stacks that a thread has seen, as a tree whose roots are the functions' sites.
#[derive(Default)]
struct Stacks {
    /// By a node and the next return address. A root is its site's address, and any other node is
    /// odd.
    edges: FxHashMap<(usize, usize), Edge>,
    unwinder: Unwinder,
}

#[derive(Clone, Copy)]
enum Edge {
    /// The stack is known as far as it matters.
    Site(&'static Site),
    /// The next frame matters too.
    Node(usize, Option<FixedFrame>),
}

thread_local! {
    static STACKS: RefCell<Stacks> = RefCell::default();
}

impl Caller {
    /// Whether the calling module imports a function whose name starts with one of `prefixes`.
    pub fn may_use(&self, prefixes: &[&str]) -> bool {
        let names = Module::holding(self.return_address)
            .and_then(|it| it.mapping.open()?.section(".dynstr"));
        let names = names.map(|section| section.bytes).unwrap_or_default();
        let mut names = names.split(|&byte| byte == 0);
        names.any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes())))
    }

    /// The site of the calls to `function` that come from here. It is `function` itself if the
    /// place is unknown.
    #[inline]
    pub fn site(&self, rank: &Container<Rank>, function: &'static Site) -> &'static Site {
        let find = |stacks: &RefCell<Stacks>| {
            let mut stacks = stacks.try_borrow_mut().ok()?;
            stacks.known_site(self, function).or_else(|| stacks.walk(self, rank, function))
        };
        STACKS.try_with(find).ok().flatten().unwrap_or(function)
    }
}

impl Stacks {
    /// The fast path, for a stack that was seen before and whose frames have fixed sizes.
    #[inline(always)]
    fn known_site(&self, caller: &Caller, function: &'static Site) -> Option<&'static Site> {
        let (mut frame, mut node) = (*caller, ptr::from_ref(function).addr());
        loop {
            match *self.edges.get(&(node, frame.return_address))? {
                Edge::Site(site) => return Some(site),
                // SAFETY: Only a trampoline's caller has a stack pointer, and its frames are live.
                Edge::Node(next, layout) if frame.stack_pointer != 0 => unsafe {
                    (node, frame) = (next, layout?.caller_of(frame));
                },
                Edge::Node(..) => return None,
            }
        }
    }

    #[inline(never)]
    fn walk(
        &mut self,
        caller: &Caller,
        rank: &Container<Rank>,
        function: &'static Site,
    ) -> Option<&'static Site> {
        if caller.return_address == 0 || !RealCall::would_be_recorded(rank) {
            return None;
        }
        let (mut frame, mut node) = (*caller, ptr::from_ref(function).addr());
        let mut addresses = SmallVec::<[usize; 16]>::new();
        loop {
            // The address 0 stands for the end of the stack.
            let address = frame.return_address;
            addresses.push(address);
            let edge = match self.edges.get(&(node, address)) {
                Some(&edge) => edge,
                None => {
                    let edge = self.new_edge(rank, function, &addresses);
                    self.edges.insert((node, address), edge);
                    edge
                }
            };
            match edge {
                Edge::Site(site) => return Some(site),
                Edge::Node(next, _) => node = next,
            }
            frame = self.unwinder.caller_of(frame).unwrap_or_default();
        }
    }

    #[cold]
    fn new_edge(
        &mut self,
        rank: &Container<Rank>,
        function: &'static Site,
        addresses: &[usize],
    ) -> Edge {
        // A return address may lie past the end of the function that makes the call.
        let frames: Vec<(&Module, usize)> = (addresses.iter())
            .map_while(|address| address.checked_sub(1))
            .map_while(|address| Some((Module::holding(address)?, address)))
            .collect();
        let bindings = frames.iter().take_while(|(module, at)| module.is_binding_at(*at)).count();
        let wants_more =
            frames.len() - bindings < RealCall::call_depth(rank) && bindings <= MAX_BINDING_FRAMES;
        if let Some(&(module, address)) =
            frames.last().filter(|_| wants_more && frames.len() == addresses.len())
        {
            self.unwinder.add_module(module);
            return Edge::Node(self.edges.len() * 2 + 1, self.unwinder.fixed_frame(address + 1));
        }
        // A binding's frame within the program may hold the program's own code, inlined.
        let own = frames.iter().skip_while(|(module, _)| module.is_binding());
        let own: Vec<_> = own.map(|(module, address)| module.code_address(*address)).collect();
        let key = (ptr::from_ref(function).addr(), addresses.to_vec());
        if let Some(site) = lock(&SITES).get(&key) {
            return Edge::Site(site);
        }
        let site = RealCall::site_called_from(rank, function, own);
        Edge::Site(lock(&SITES).entry(key).or_insert(site))
    }
}
