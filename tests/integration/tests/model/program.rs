//! Random programs. Times, keys and tags come from small sets, so that they often collide.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Debug)]
pub struct Program {
    /// Each site's children are workers.
    pub sites: Vec<Node>,
    /// The scripts of each rank.
    pub ranks: Vec<[Script; 2]>,
    /// The clock's time at `finish`.
    pub end: f64,
}

/// A container, and what happens to it.
#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub created: f64,
    /// One thread runs the first, then another the second.
    pub scripts: [Script; 2],
    pub children: Vec<Node>,
}

/// Calls on one container, each with its time.
pub type Script = Vec<(f64, Call)>;

/// One of the two state types, variables or link types, or of a type's two values.
pub type Choice = usize;

#[derive(Clone, Debug)]
pub enum Call {
    Push {
        kind: Choice,
        value: Choice,
    },
    Set {
        kind: Choice,
        value: Choice,
    },
    Pop {
        kind: Choice,
    },
    Reset {
        kind: Choice,
    },
    /// An annotated function. That of kind 0 gives `text` at its entry, the other at its exit.
    Annotated {
        kind: Choice,
        text: String,
        body: Script,
        end: f64,
    },
    Event {
        value: Choice,
    },
    Variable {
        kind: Choice,
        change: Change,
        amount: f64,
    },
    Link {
        kind: Choice,
        starts: bool,
        key: u64,
    },
    Send {
        to: usize,
        tag: i32,
        bytes: u64,
        end: f64,
    },
    Recv {
        from: usize,
        tag: i32,
        end: f64,
    },
    Destroy,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Set,
    Add,
    Sub,
}

pub fn any_program() -> impl Strategy<Value = Program> {
    let workers = vec(node(Just(Vec::new())), 0..3);
    let ranks = vec([script(true), script(true)], 0..4);
    (vec(node(workers), 0..3), ranks, valid_time()).prop_map(|(sites, ranks, end)| Program {
        sites,
        ranks,
        end,
    })
}

fn node(children: impl Strategy<Value = Vec<Node>>) -> impl Strategy<Value = Node> {
    (name(), valid_time(), [script(false), script(false)], children)
        .prop_map(|(name, created, scripts, children)| Node { name, created, scripts, children })
}

/// No name holds `, `, with which `pj_dump` joins its cells.
fn name() -> impl Strategy<Value = String> {
    let odd = [
        "",
        " ",
        "a b",
        " a ",
        "\"",
        "\"\"",
        "it's",
        "say \"hi\"",
        "#",
        "a#b",
        "%EventDef",
        "\\",
        "a\nb",
        "\r\n",
        "\t",
        "a\0b",
        "\u{85}",
        "é漢🦀",
        "<&>",
        "a,b",
        "rank-0",
        "Site",
        "NA",
    ];
    prop_oneof![
        4 => "[ab][0-9]?",
        6 => select(odd.to_vec()).prop_map(String::from),
        4 => (0..12_u8).prop_map(|alias: u8| alias.to_string()),
        1 => select(vec!["x", "漢", "a \""]).prop_map(|part| part.repeat(10_000 / part.len())),
    ]
}

/// Quarters are exact in all the digits that `pj_dump` prints.
fn valid_time() -> impl Strategy<Value = f64> {
    (0..12_u8).prop_map(|quarters: u8| f64::from(quarters) / 4.0)
}

/// Mostly a small step on from the last time, but at times any other, or none at all.
#[derive(Clone, Debug)]
enum Step {
    On(f64),
    To(f64),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        16 => select(vec![0.0, 0.0, 0.25, 0.5]).prop_map(Step::On),
        2 => valid_time().prop_map(Step::To),
        1 => select(vec![f64::NAN, f64::INFINITY, -1.0, -0.0]).prop_map(Step::To),
    ]
}

fn script(is_rank: bool) -> impl Strategy<Value = Script> {
    let call = simple_call(is_rank).prop_recursive(2, 8, 3, |inner| {
        (0..2_usize, name(), vec((valid_time(), inner), 0..4), valid_time())
            .prop_map(|(kind, text, body, end)| Call::Annotated { kind, text, body, end })
    });
    let call = prop_oneof![2 => simple_call(is_rank), 1 => call];
    (valid_time(), vec((step(), call), 0..12)).prop_map(|(mut now, calls)| {
        let timed = |(step, call)| match step {
            Step::On(seconds) => {
                now += seconds;
                (now, call)
            }
            Step::To(time) => (time, call),
        };
        calls.into_iter().map(timed).collect()
    })
}

fn simple_call(is_rank: bool) -> BoxedStrategy<Call> {
    let choice = || 0..2_usize;
    let change = select(vec![Change::Set, Change::Add, Change::Sub]);
    let amount = select(vec![0.0, 1.0, 2.5, -4.0, 1024.0, f64::NAN, f64::NEG_INFINITY]);
    let on_any = prop_oneof![
        5 => (choice(), choice()).prop_map(|(kind, value)| Call::Push { kind, value }),
        1 => (choice(), choice()).prop_map(|(kind, value)| Call::Set { kind, value }),
        4 => choice().prop_map(|kind| Call::Pop { kind }),
        1 => choice().prop_map(|kind| Call::Reset { kind }),
        2 => choice().prop_map(|value| Call::Event { value }),
        4 => (choice(), change, amount)
            .prop_map(|(kind, change, amount)| Call::Variable { kind, change, amount }),
        5 => (choice(), any::<bool>(), select(vec![0, 1, u64::MAX]))
            .prop_map(|(kind, starts, key)| Call::Link { kind, starts, key }),
        1 => Just(Call::Destroy),
    ];
    if !is_rank {
        return on_any.boxed();
    }
    let (peer, tag) = (|| 0..3_usize, || select(vec![0, 0, -7]));
    prop_oneof![
        2 => on_any,
        1 => (peer(), tag(), select(vec![0, 8, 1 << 33]), valid_time())
            .prop_map(|(to, tag, bytes, end)| Call::Send { to, tag, bytes, end }),
        1 => (peer(), tag(), valid_time()).prop_map(|(from, tag, end)| Call::Recv { from, tag, end }),
    ]
    .boxed()
}
