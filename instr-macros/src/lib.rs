//! The attributes and derives of instr. Depend on `instr-core`, which re-exports them.

mod attribute;
mod color;
mod derive;
mod errors;
mod keys;
mod krate;
mod operations_table;
mod slices;

use instr_common::Color;
use proc_macro::TokenStream;

use attribute::Flavor;
use derive::{Kind, Structure};

/// Shows each call of a function as a state of the current container.
///
/// The state is a value of a derived [`StateType`](macro@StateType), a string literal, or with
/// neither, the function's name. It ends on every way out, panics included. A call that finds no
/// container of the state's type is skipped and reported; a state given by name fits any.
///
/// ```
/// use instr_core::{Extra, StateType, state};
///
/// #[derive(StateType)]
/// enum Phase { Assemble, Solve }
///
/// #[derive(Extra)]
/// struct Step { iteration: u32, residual: f64 }
///
/// #[state(Phase::Solve, extra = Step { iteration, residual: *ret })]
/// fn solve(iteration: u32) -> f64 {
///     1.0 / f64::from(iteration)
/// }
///
/// #[state("read input", color = "#1f77b4")]
/// fn read() {}
///
/// let (residual, trace) = instr_core::capture(|| {
///     read();
///     solve(4)
/// });
/// assert_eq!(residual, 0.25);
/// assert_eq!(trace.state_names(), ["read input", "Solve"]);
/// assert_eq!(trace.states()[1].extra[1], ("residual".into(), "0.25".into()));
/// ```
///
/// | Key | Meaning |
/// |---|---|
/// | `fields(id, rows = table.len())` | Extra data, listed as for [`fields!`] |
/// | `extra = expression` | Extra data as a struct with [`#[derive(Extra)]`](macro@Extra) |
/// | `container = expression` | The container of this call and of those inside it |
/// | `category = expression` | A `platform::Category` that the call's time is charged to |
/// | `time = expression` | Seconds or a `Duration`, read at the entry and at the exit, instead of the clock |
/// | `end_time = expression` | The time of the exit |
/// | `when = expression` | Whether the call is recorded |
/// | `color = "#rrggbb"` | The colour of a state given by name |
/// | `crate = path` | Where `instr_core` is, if not under that name |
///
/// `ret` is a reference to the returned value, or to its `Ok` or `Some` value. An expression that
/// mentions it runs after the body, the others before. None runs while tracing is off.
///
/// A `const fn`, a naked function and a method without a body are refused. Where a key reads `ret` or
/// a time, the body may run as a closure: a closure that it returns as `impl Fn` then needs its
/// parameters' types, and an argument that only some paths consume may be dropped earlier.
///
/// # On an `impl` block
///
/// Every method is a state named after itself, and the block's keys apply to each. A method's own
/// attribute takes the place of the block's, `#[state(skip)]` leaves a method out, and a
/// `const fn` is passed over.
///
/// ```
/// use instr_core::state;
///
/// struct Index(Vec<u32>);
///
/// #[state]
/// impl Index {
///     fn load(n: u32) -> Self { Self((0..n).collect()) }
///
///     #[state("sum")]
///     fn total(&self) -> u32 { self.keys().iter().sum() }
///
///     #[state(skip)]
///     fn keys(&self) -> &[u32] { &self.0 }
/// }
///
/// let (_, trace) = instr_core::capture(|| Index::load(10).total());
/// assert_eq!(trace.state_names(), ["load", "sum"]);
/// ```
///
/// # Async code
///
/// An `async fn`, a method under `async_trait`, and a function that ends in an `async` block are
/// one state, from the first poll until the future completes or is dropped. The future keeps its
/// container when it changes threads.
///
/// ```
/// use std::task::{Context, Waker};
///
/// #[instr_core::state]
/// async fn serve() {
///     std::future::pending::<()>().await;
/// }
///
/// let ((), trace) = instr_core::capture(|| {
///     let mut future = Box::pin(serve());
///     for _ in 0..3 {
///         assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
///     }
/// });
/// assert_eq!(trace.state_names(), ["serve"]);
/// ```
#[proc_macro_attribute]
pub fn state(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute::annotate(Flavor::State, arguments.into(), item.into()).into()
}

/// Shows each call of a function as a state of its rank, draws its message, and writes its TI line.
///
/// `state` is any name, and the function's by default. A standard MPI name, in any letter case,
/// also selects an operation; `op = "MPI_SEND"` gives one to another name. As for `#[state]`, a name
/// that comes first needs no key.
///
/// ```
/// use instr_core::mpi_call;
///
/// // The parameters give the fields.
/// #[mpi_call(state = "MPI_SEND")]
/// fn send(dst: usize, tag: i32, buf: &[f64]) {}
///
/// // Keys give them, here from the returned value.
/// #[mpi_call(state = "next job", op = "MPI_RECV", src = ret.0, tag = 1)]
/// fn next_job() -> Option<(usize, String)> {
///     None
/// }
/// ```
///
/// A field comes from `key = expression`, else from the parameter of that name (`dest`, `source`
/// and `data` count too) if its type has the field's trait, from `instr_core::mpi`. Tag, root and
/// communicator default to 0, 0 and the world.
///
/// With no field spelled out, the attribute compiles whatever the parameters are, and the report
/// names what is missing. Once one is, a missing, unknown or mistyped field is a compile error.
///
/// A call that returns `Err` or `None`, panics, or whose `when = expression` is false leaves its
/// state and no message. Only the outermost operation counts, so a broadcast may be built from
/// annotated sends. The other keys are those of [`#[state]`](macro@state).
///
/// `message = expression` pairs a send with the receive that gives the same id, whatever their order.
/// The call then needs no peer and no size, so any rank may take a job from a shared queue.
///
/// ```
/// # use instr_core::mpi_call;
/// #[mpi_call(op = "MPI_SEND", message = job)]
/// fn submit(job: u64) {}
///
/// #[mpi_call(op = "MPI_RECV", message = ret)]
/// fn take(queue: &mut Vec<u64>) -> Option<u64> {
///     queue.pop()
/// }
/// ```
///
/// A Test that returns `false` has completed nothing. Without `request` ids, a Waitall completes all
/// that is pending, and a Wait the oldest.
///
/// [`mpi::operations`](mpi/fn.operations.html) lists all operations and their keys. Any other name
/// is only a state, and is reported if it looks like an operation. A later release may know it.
#[proc_macro_attribute]
pub fn mpi_call(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute::annotate(Flavor::MpiCall, arguments.into(), item.into()).into()
}

/// Shows the rest of a block as a state, which ends when the guard that this gives is dropped.
///
/// The arguments are those of [`#[state]`](macro@state). The state must be given, and may also be
/// text that is only known at run time. There is no `ret`.
///
/// Guards may be kept and dropped in any order. States that then overlap get lanes, which are rows
/// under their container. The guard is a `StateGuard`, unless there is a `container`, a `time` or an
/// `end_time`. With either of the last two, it borrows what that expression mentions.
///
/// ```
/// use instr_core::scope;
///
/// let ((), trace) = instr_core::capture(|| {
///     let loading = scope!("load");
///     let mut keys = vec![3, 1, 2];
///     drop(loading);
///     let _sorting = scope!("sort", when = keys.len() > 1);
///     keys.sort();
/// });
/// assert_eq!(trace.state_names(), ["load", "sort"]);
/// ```
#[proc_macro]
pub fn scope(arguments: TokenStream) -> TokenStream {
    attribute::scope(arguments.into()).into()
}

/// Gives extra data without a struct, for `Container::with`. Attributes take the same list as
/// `fields(…)`.
///
/// | Write | To record |
/// |---|---|
/// | `rows = table.len()` | A number, a `Duration`, a bool, text, an enum with [`Extra`](macro@Extra), or an option of these |
/// | `id`, `job.id` | A variable or its field, under that name |
/// | `%address`, `peer = %address` | What `Display` gives |
/// | `?path`, `file = ?path` | What `Debug` gives |
/// | `http.status = 200`, `"queue length" = 3` | A value under any name |
///
/// Values are borrowed, and not moved. `crate = path` says where `instr_core` is.
///
/// ```
/// use instr_core::{EventType, Tracer, fields};
///
/// #[derive(EventType)]
/// struct Dropped;
///
/// let (id, route) = (7, [0, 3]);
/// let ((), trace) = Tracer::builder().capture(|tracer| {
///     tracer.rank(0).with(fields!(id, ?route)).event(Dropped);
/// })?;
/// assert_eq!(trace.events()[0].extra[1], ("route".into(), "[0, 3]".into()));
/// # Ok::<(), instr_core::Error>(())
/// ```
#[proc_macro]
pub fn fields(list: TokenStream) -> TokenStream {
    attribute::fields(list.into()).into()
}

/// Traces a whole program, and gives a row to each thread that has no container.
///
/// `paje = path`, `ti = path` and `perfetto = path` name the outputs; the last needs the feature
/// `perfetto`. With none, tracing is off until `INSTR_CFG` turns it on, as in
/// `INSTR_CFG="tracing:yes tracing/filename:a.trace"`. It also takes
/// `crate = path`, and goes above or below an attribute such as `#[tokio::main]`.
///
/// ```
/// #[instr_core::state]
/// fn work() {}
///
/// #[instr_core::main(paje = "work.trace")]
/// fn run() {
///     std::thread::spawn(work).join().unwrap();
/// }
///
/// # let folder = std::env::temp_dir().join(format!("instr-main-{}", std::process::id()));
/// # std::fs::create_dir_all(&folder)?;
/// # std::env::set_current_dir(&folder)?;
/// run();
/// assert!(std::fs::read_to_string("work.trace")?.contains("work"));
/// # std::fs::remove_dir_all(&folder)?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// A parameter of type `&Tracer` is given the tracer, for ranks and rows of your own. The reference
/// is `'static`, so threads and tasks can have it. The attribute then goes above `#[tokio::main]`.
///
/// ```no_run
/// #[instr_core::mpi_call(state = "MPI_BARRIER")]
/// fn barrier() {}
///
/// #[instr_core::main(paje = "run.trace", ti = "run.ti")]
/// fn main(tracer: &instr_core::Tracer) {
///     (0..2).for_each(|rank| tracer.rank(rank).run(barrier));
/// }
/// ```
///
/// The trace is written when the function returns or panics, and on Unix at a `process::exit`.
/// If the tracer can't start, the program says why and exits with status 2 before its body runs.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute::entry_point(arguments.into(), item.into()).into()
}

fn trace_type(kind: Kind, item: TokenStream) -> TokenStream {
    derive::run(item.into(), |input, errors| derive::trace_type(kind, input, errors)).into()
}

fn structured(structure: Structure, item: TokenStream) -> TokenStream {
    derive::run(item.into(), |input, errors| derive::structured(structure, input, errors)).into()
}

/// Declares a kind of container, on a struct.
///
/// `#[instr(parent = Type)]` puts its containers inside those of another type; without it they are
/// at the top. Like every trace type, it takes `name = "…"` and `crate = path`, and can't be generic.
///
/// ```
/// #[derive(instr_core::ContainerType)]
/// struct Site;
///
/// #[derive(instr_core::ContainerType)]
/// #[instr(parent = Site)]
/// struct Worker;
/// ```
#[proc_macro_derive(ContainerType, attributes(instr))]
pub fn container_type(item: TokenStream) -> TokenStream {
    trace_type(Kind::Container, item)
}

/// Declares a stack of states, on an enum of its values or on a unit struct.
///
/// `#[instr(on = Type)]` names the container type that has it; without it, it fits any. A value
/// takes `name = "…"` and `color = "#rrggbb"` (or `"#rgb"`, or `"r g b"` from 0 to 1).
///
/// ```
/// # #[derive(instr_core::ContainerType)] struct Worker;
/// #[derive(instr_core::StateType)]
/// #[instr(on = Worker)]
/// enum Phase {
///     #[instr(color = "#d62728")]
///     Assemble,
///     #[instr(name = "solve system")]
///     Solve,
/// }
/// ```
#[proc_macro_derive(StateType, attributes(instr))]
pub fn state_type(item: TokenStream) -> TokenStream {
    trace_type(Kind::State, item)
}

/// Declares events, on an enum of its values or on a unit struct. Its keys are those of
/// [`StateType`](macro@StateType).
///
/// ```
/// #[derive(instr_core::EventType)]
/// enum Fault { Timeout, Retry }
/// ```
#[proc_macro_derive(EventType, attributes(instr))]
pub fn event_type(item: TokenStream) -> TokenStream {
    trace_type(Kind::Event, item)
}

/// Declares a variable, on a unit struct. It takes `on = Type` and `color = "#rrggbb"`.
///
/// ```
/// #[derive(instr_core::VariableType)]
/// #[instr(color = "#1f77b4")]
/// struct QueueLength;
/// ```
#[proc_macro_derive(VariableType, attributes(instr))]
pub fn variable_type(item: TokenStream) -> TokenStream {
    trace_type(Kind::Variable, item)
}

/// Declares arrows, on an enum of its values or on a unit struct.
///
/// `#[instr(from = Type, to = Type)]` names the container types at its ends; an end without one
/// fits any. An arrow has the value of its start.
///
/// ```
/// # #[derive(instr_core::ContainerType)] struct Worker;
/// #[derive(instr_core::LinkType)]
/// #[instr(from = Worker, to = Worker)]
/// struct Steal;
/// ```
#[proc_macro_derive(LinkType, attributes(instr))]
pub fn link_type(item: TokenStream) -> TokenStream {
    trace_type(Kind::Link, item)
}

/// Declares the data that a state carries, on a struct of at most 15 fields.
///
/// A message's `Size` takes one of the 15, a collective's `Comm` another, and its `Root` a third.
///
/// A field is a number, a `Duration` (in seconds), a bool, text, an enum with this derive (written
/// as its variant's name), or an option of these (`NA` when absent). It takes
/// `#[instr(name = "…")]`, `#[instr(skip)]`, and `#[instr(display)]`, which writes any other type
/// as the text that it displays.
///
/// ```
/// use instr_core::Extra;
///
/// #[derive(Extra)]
/// enum Method { Jacobi, Multigrid }
///
/// #[derive(Extra)]
/// struct Step<'a> {
///     mesh: &'a str,
///     method: Method,
///     residual: Option<f64>,
///     #[instr(display)]
///     host: std::net::Ipv4Addr,
/// }
/// ```
#[proc_macro_derive(Extra, attributes(instr))]
pub fn extra(item: TokenStream) -> TokenStream {
    structured(Structure::Extra, item)
}

/// Declares a TI line of your own, on a struct: the rank, the struct's name, then its fields.
///
/// The fields are as for [`Extra`](macro@Extra); blanks in text become `_`. Only a replayer that
/// registers the action can replay the trace.
///
/// ```
/// use instr_core::{Action, mpi_call};
///
/// #[derive(Action)]
/// #[instr(name = "checkpoint")]
/// struct Checkpoint { bytes: usize }
///
/// // Writes a line such as `3 checkpoint 4096`.
/// #[mpi_call(action = Checkpoint { bytes: memory.len() })]
/// fn save(memory: &[u8]) {}
/// ```
#[proc_macro_derive(Action, attributes(instr))]
pub fn action(item: TokenStream) -> TokenStream {
    structured(Structure::Action, item)
}

/// Marks a type whose fields are all plain data, so that buffers of it have a known size. It
/// implements `Plain` and `Buffer`.
///
/// ```
/// use instr_core::mpi::{Buffer, Plain};
///
/// #[derive(Clone, Plain)]
/// struct Particle { position: [f64; 3], id: u64 }
///
/// assert_eq!(vec![Particle { position: [0.0; 3], id: 0 }; 10].size_in_bytes(), 320);
/// ```
#[proc_macro_derive(Plain, attributes(instr))]
pub fn plain(item: TokenStream) -> TokenStream {
    derive::run(item.into(), derive::plain).into()
}

/// The colour of an MPI function's state, for `instr-mpi`.
#[doc(hidden)]
#[proc_macro]
pub fn __mpi_color(name: TokenStream) -> TokenStream {
    let Color(parts) = Color::of_mpi_state(&name.to_string());
    quote::quote!([#(#parts),*]).into()
}

/// The table of operations in the documentation of `instr-core`.
#[doc(hidden)]
#[proc_macro]
pub fn __operations_table(_: TokenStream) -> TokenStream {
    proc_macro::TokenTree::from(proc_macro::Literal::string(&operations_table::markdown())).into()
}

/// Declares a slice of the registry of `instr-core`.
#[doc(hidden)]
#[proc_macro]
pub fn __slice(input: TokenStream) -> TokenStream {
    slices::declare(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Stands in for `distributed_slice` on the systems that `linkme` doesn't support.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __unregistered(_: TokenStream, item: TokenStream) -> TokenStream {
    slices::unregistered(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
