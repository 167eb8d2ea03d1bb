//! Every kind of problem, with its cure.

#[derive(PartialEq)]
enum Weight {
    Note,
    Problem,
    SpoilsReplay,
}

macro_rules! problem_kinds {
    ($($(#[$doc:meta])* $name:ident: $weight:ident $(, $cure:literal)?;)*) => {
        /// The kinds of problems and notes.
        ///
        /// They sort as a report lists them. That order, and the numbers that `as` gives, may change
        /// in any release.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ProblemKind {
            $($(#[$doc])* $name,)*
        }

        impl ProblemKind {
            fn weight(self) -> Weight {
                match self {
                    $(Self::$name => Weight::$weight,)*
                }
            }

            /// What a journal stores.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                [$(Self::$name),*].into_iter().find(|kind| kind.name() == name)
            }

            pub(super) fn cure(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => None$(.or(Some($cure)))?,)*
                }
            }
        }
    };
}

problem_kinds! {
    // The causes of `gaps.rs` come first, each before those that it can explain.
    /// The journal could not grow.
    LostRecords: SpoilsReplay,
        "free some space, or choose another disk with the option `tracing/journal-dir`";
    /// Blocks of the journal are missing or fail their checksums. All others are in the trace.
    DamagedJournal: SpoilsReplay, "if the journal was copied, copy it again; the damaged part can't be repaired";
    /// Names, types or options in the journal are damaged. What stands in for them says `lost`.
    LostDefinitions: SpoilsReplay, "if the journal was copied, copy it again; the damaged part can't be repaired";
    /// Records of the journal make no sense, or refer to a definition that is lost.
    UnreadableRecords: SpoilsReplay, "if the journal was copied, copy it again; the damaged part can't be repaired";
    /// A later release wrote the journal, and put something in it that this one doesn't know.
    NewerJournal: Problem, "read it with the release of instr that wrote it";
    /// More was open at once than a journal of `tracing/keep-last` can remember. The oldest of it is
    /// left out, and messages on channels that were long unused may be paired wrongly.
    ForgottenItems: Note, "end every state, link and request that begins, or raise `tracing/keep-last`";
    /// A rank of the run has left no journal here, and its row is empty.
    MissingRank: SpoilsReplay,
        "if it ran on another host, copy its journal from there into the folder of the others, and run `instr recover` on that folder";
    /// A rank died, exited or hung before it got through `MPI_Finalize`.
    UnfinishedRank: Problem, "look at the end of each rank's row to see where it died or hung";
    /// The process died, or exited, before it finished its tracer.
    UnfinishedProcess: Note;
    /// The trace is that of a flush or a snapshot, and its tracer still records.
    FlushedTrace: Note;
    /// An operation had not returned when the trace ended.
    UnfinishedCall: SpoilsReplay,
        "if the program hung, it hung in this call; otherwise let every rank finish before the trace ends";
    /// A journal asks for a format that the program which recovers it doesn't have.
    MissingFormat: Problem, "call `instr_core::recover` from a program that links that plug-in";
    /// An annotated call found no container of its type, and was skipped.
    NoContainer: Problem,
        "call it inside `run` of such a container, as in `tracer.rank(0).run(|| …)`, or give the attribute `container = …`";
    /// A TI trace was asked for, and there is no rank.
    NoRank: SpoilsReplay, "create the ranks with `Tracer::rank`, and run their code inside `run`";
    /// An operation's parameters don't give a field that it needs.
    MissingField: SpoilsReplay, "add what is missing to the attribute";
    /// A size, an amount or a rank has a value that makes no sense.
    InvalidValue: SpoilsReplay, "check the expression that computes the value";
    /// A peer or a root is no rank of its communicator.
    PeerOutOfRange: SpoilsReplay,
        "give a rank of the call's communicator, and create every rank with `Tracer::rank`";
    /// A message was sent and never received.
    UnreceivedSend: SpoilsReplay,
        "receive it in a traced call with the same peers, tag and communicator";
    /// A message was received and never sent.
    UnsentReceive: SpoilsReplay,
        "send it in a traced call with the same peers, tag and communicator";
    /// A non-blocking operation was never completed.
    IncompleteRequest: SpoilsReplay, "complete it in a traced Wait or Test, or free it";
    /// Some members of a communicator called a collective, and others never did.
    IncompleteCollective: SpoilsReplay, "call it on every member of the communicator";
    /// The members of a communicator disagree on a collective, its root or its size.
    CollectiveMismatch: SpoilsReplay,
        "make all members call the same collectives, in the same order and with the same root";
    /// The ranks of the TI trace would wait for each other for ever.
    ReplayDeadlock: SpoilsReplay,
        "check the peers and tags; for a wildcard receive, name the sender with `src = …`";
    /// The 2017 dialect can't say which message a receive takes.
    BeyondDialect: SpoilsReplay, "leave the option `tracing/smpi/format/ti-dialect` at `current`";
    /// A line of the user's own has the name of one of SimGrid's actions.
    ReservedAction: SpoilsReplay, "give the struct another name, with `#[instr(name = \"…\")]`";
    /// A link has only one end, and is left out.
    HalfLink: Problem, "give each `start_link` one `end_link` or `cancel_link`, with the same type and key";
    /// A link ends before it starts.
    BackwardLink: Problem, "check the times and the keys of its ends";
    /// `pop_state` found no state to end.
    EmptyStack: Problem, "call it once for each `push_state`, `set_state` or `start_state`";
    /// A state ended before one that began inside it, which is cut in two.
    OverlappingStates: Problem, "end the inner state first, or give it a state type of its own";
    /// A container's time went back, wasn't a number or was beyond 1e29 s, and is clamped.
    BackwardTime: Problem, "give each container finite times, from 0 to 1e29 s, that never decrease";
    /// A variable's value wasn't a finite number, and is left out.
    NonFiniteValue: Problem, "check the expression that computes the value";
    /// A container was used after `destroy`, and lives until that use.
    DestroyedContainer: Problem, "destroy it once, after its last use";
    /// A rank was to be placed on a host, but existed already.
    MisplacedRank: Problem, "call `rank` on its host before any other use of that rank";
    /// A container, variable or category of one tracer was used with another.
    ForeignHandle: Problem, "create and declare it with the tracer that it is used with";
    /// A colour given at run time is none, and a default is used.
    InvalidColor: Problem, "give `#rrggbb`, `#rgb`, or three numbers from 0 to 1 as in `1 0.5 0`";
    /// More types or values were declared than a trace can hold. The rest are left out.
    TooManyNames: Problem, "keep numbers out of names, and record them as variables or extra data";
    /// A performance counter could not be opened on a thread, whose work it then leaves out.
    FailedCounter: Problem, "raise `ulimit -n`: each counter needs a file descriptor on each thread";
    /// A plug-in's hook panicked.
    PanickedHook: Problem, "fix the plug-in; its panic message is on standard error";
    /// The journal has dropped the start of the run, to stay within `tracing/keep-last`.
    KeptStretch: Note;
    /// The trace comes from the journal of a process that didn't finish it.
    RecoveredTrace: Note, "check the trace, and then delete the journal";
    /// The journal is damaged, in parts that hold no record or have a copy.
    MendedJournal: Note;
    /// An output got another name because its own was taken, or its folder had to be made again.
    MovedOutput: Note;
    /// An earlier run with this output has left a journal, and no trace.
    LeftoverJournal: Note,
        "get its trace with `instr recover` or `instr_core::recover`, and then delete it";
    /// The ranks read several clocks, whose offsets and drifts were removed.
    AlignedClocks: Note;
    /// With several clocks: how many calls were moved forward, so as to follow their causes. A large
    /// shift means that a host's clock is unsteady.
    ShiftedTimes: Note;
    /// The option `tracing` is off.
    TracingOff: Note, "set the option `tracing:yes`";
    /// The program was built with the feature `off`, or for a system that can't be traced.
    CompiledOut: Note, "build without the feature `off` of instr-core, and for a system that `linkme` supports";
    /// Nothing was recorded.
    EmptyTrace: Note,
        "keep the tracer alive while the program works, and call annotated code inside `run`";
    /// A thread that has no container made an annotated call while this was the only tracer.
    UntracedThread: Note, "if it belongs in the trace, call it inside `run` of a container";
    /// A library has its own copy of instr-core, whose calls this tracer can't record.
    UntracedLibrary: Note,
        "link the annotated crates into one binary, with one version of instr-core (`cargo tree -d` lists them)";
    /// A rank made annotated calls before `MPI_Init`, where its tracer starts.
    CallBeforeInit: Note, "to trace them, put `#[instr_core::main]` with an output on `main`";
    /// A signal handler, an allocator or a clock function made a call that could not be recorded.
    ReentrantCall: Note, "make the call from ordinary code, or remove its attribute";
    /// A parameter has a field's name but not its type, so the field has its default.
    IgnoredParameter: Note, "implement the field's trait for that type, or set the field in the attribute";
    /// Times given by the program are mixed with those of the real clock.
    MixedClocks: Note, "start the tracer with `.clock(SimClock::new())`";
    /// A large send would block in a replay, but didn't in the program.
    BufferedSend: Note,
        "add `op = \"MPI_BSEND\"` (or `\"MPI_IBSEND\"`) to get the same trace on every run";
    /// A call that names no request had several to choose from.
    AmbiguousWait: Note, "give `request = …` to the calls that start and complete requests";
    /// A call names a request that isn't pending, and so does nothing.
    UnknownRequest: Note, "if it should be pending, give the same `request` as the call that started it";
    /// An `#[mpi_call]` looks like an operation but selects none, and so is only a state.
    UnknownOperation: Note, "if it communicates, correct its name, or give it an operation with `op = …`; if not, use `#[state]`";
    /// A wildcard receive had several messages to choose from.
    AmbiguousWildcard: Note, "say what arrived, as in `src = ret.source, tag = ret.tag`";
    /// The 2017 dialect can't wait for one request among others, so the wait comes later.
    DelayedWait: Note, "leave the option `tracing/smpi/format/ti-dialect` at `current`";
    /// The program makes MPI calls that a replay has no action for, such as one-sided ones and I/O.
    LeftOutOfTi: Note, "none; these calls take no time in a replay, so the predicted time may be too short";
    /// The TI trace has lines of the user's own, which `smpirun` alone refuses.
    CustomAction: Note, "replay with a program that registers it with `xbt_replay_action_register`";
    /// The TI index has a name that `smpirun` takes for several.
    AwkwardIndex: Note, "copy the index to a plain name in the same folder, and replay that";
    /// All ranks share one TI file, because there are many.
    OneTiFile: Note, "for a file per rank, set the option `tracing/smpi/format/ti-one-file:no`";
    /// Text or fields were changed to fit the output format.
    AlteredOutput: Note, "use shorter text, fewer fields, and no double quotes or control characters";
    /// Perfetto can't show something as it was recorded.
    PerfettoLimit: Note, "use the Paje format, which has no such limit";
}

impl ProblemKind {
    pub(super) fn is_note(self) -> bool {
        self.weight() == Weight::Note
    }

    pub(super) fn spoils_replay(self) -> bool {
        self.weight() == Weight::SpoilsReplay
    }
}
