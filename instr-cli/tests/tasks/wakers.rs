//! The waker that an annotated future gets must act as its executor's does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use instr_core::state;

use crate::run::{check, check_under, number};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[allow(unsafe_code, reason = "an allocator is an unsafe trait")]
// SAFETY: All calls are passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: The caller has the same duties.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: The caller has the same duties.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// An executor's task, which counts its wake-ups.
#[derive(Default)]
struct Counter(AtomicUsize);

impl Wake for Counter {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// Where a future leaves its waker.
#[derive(Default)]
struct Slot {
    waker: Mutex<Option<Waker>>,
    replaced: AtomicUsize,
}

impl Slot {
    fn take(&self) -> Waker {
        self.waker.lock().unwrap().take().unwrap()
    }
}

#[state]
async fn listen(slot: &Slot) {
    poll_fn(|context| {
        let mut waker = slot.waker.lock().unwrap();
        if !waker.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            *waker = Some(context.waker().clone());
            slot.replaced.fetch_add(1, SeqCst);
        }
        Poll::Pending
    })
    .await
}

#[state]
async fn serve(slot: &Slot) {
    listen(slot).await;
}

fn change_executors() {
    let (slot, tasks) = (Slot::default(), [(); 2].map(|()| Arc::new(Counter::default())));
    let mut future = pin!(serve(&slot));
    for (task, replaced) in tasks.iter().zip(1..) {
        let waker = Waker::from(Arc::clone(task));
        (0..5).for_each(|_| _ = future.as_mut().poll(&mut Context::from_waker(&waker)));
        assert_eq!(slot.replaced.load(SeqCst), replaced);
    }
    slot.take().wake();
    assert_eq!(tasks.each_ref().map(|task| task.0.load(SeqCst)), [0, 1]);
    assert_eq!(tasks.each_ref().map(Arc::strong_count), [1, 1]);
}

#[test]
fn a_waker_is_replaced_only_when_the_executors_is_and_lets_go_of_that() {
    check(change_executors, |run| assert_eq!(run.state("listen", "calls"), 1.0));
}

#[test]
fn a_poll_allocates_nothing() {
    #[state]
    async fn step() {
        tokio::task::yield_now().await;
    }
    #[state]
    async fn serve(slot: &Slot) {
        let steps = async {
            loop {
                step().await;
            }
        };
        tokio::join!(listen(slot), steps);
    }
    let program = || {
        let (slot, waker) = (Slot::default(), Waker::from(Arc::new(Counter::default())));
        let mut future = pin!(serve(&slot));
        let mut round = |_| {
            _ = future.as_mut().poll(&mut Context::from_waker(&waker));
            slot.take().wake();
        };
        (0..4).for_each(&mut round);
        let before = ALLOCATIONS.get();
        (0..500).for_each(&mut round);
        assert_eq!(ALLOCATIONS.get(), before);
    };
    check(program, |run| assert_eq!(number(run.row("tasks", "serve"), "wakeups"), 504.0));
}

fn wake_from_threads(rounds: usize) {
    #[state]
    async fn hand_out(helpers: [mpsc::Sender<Waker>; 2]) {
        poll_fn(|context| {
            helpers.iter().for_each(|helper| helper.send(context.waker().clone()).unwrap());
            Poll::Pending
        })
        .await
    }
    let task = Arc::new(Counter::default());
    std::thread::scope(|scope| {
        let helpers = [(); 2].map(|()| {
            let (helper, wakers) = mpsc::channel::<Waker>();
            scope.spawn(|| wakers.into_iter().for_each(Waker::wake));
            helper
        });
        let (mut future, waker) = (pin!(hand_out(helpers)), Waker::from(Arc::clone(&task)));
        (0..rounds).for_each(|_| _ = future.as_mut().poll(&mut Context::from_waker(&waker)));
    });
    assert_eq!((task.0.load(SeqCst), Arc::strong_count(&task)), (2 * rounds, 1));
}

#[test]
fn no_wakeup_is_lost_while_other_threads_use_the_wakers() {
    check(|| wake_from_threads(2000), |run| assert_eq!(run.state("hand_out", "calls"), 1.0));
}

#[test]
fn valgrind_finds_no_fault_and_no_leak() {
    let program = || {
        change_executors();
        wake_from_threads(50);
        let (slot, task) = (Slot::default(), Arc::new(Counter::default()));
        let waker = Waker::from(Arc::clone(&task));
        _ = pin!(serve(&slot)).poll(&mut Context::from_waker(&waker));
        // This waker has outlived its future.
        slot.take().wake();
        assert_eq!(task.0.load(SeqCst), 1);
    };
    let valgrind =
        "valgrind -q --error-exitcode=9 --leak-check=full --errors-for-leak-kinds=definite";
    check_under(valgrind, program, |run| assert_eq!(run.state("listen", "calls"), 2.0));
}
