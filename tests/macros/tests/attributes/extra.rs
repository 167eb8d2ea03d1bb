//! Extra data of every type.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::net::Ipv4Addr;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use instr_core::{Extra, ProblemKind, Report, Tracer, capture, mpi_call, state};
use instr_tests::{PajeDump, Scratch};

#[state(extra = data)]
fn carry(data: &impl Extra) {}

/// The data as `name=value`, once `pj_dump` is seen to read the same values from a file.
#[track_caller]
fn recorded(data: &impl Extra) -> String {
    let ((), trace) = capture(|| carry(data));
    let fields = &trace.states()[0].extra;
    let values: Vec<_> = fields.iter().map(|(_, value)| value.clone()).collect();
    assert_eq!(dumped(|| carry(data)).0, values);
    fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// The extra fields of the one state that `work` leaves in a Paje file, and the report.
fn dumped(work: impl FnOnce()) -> (Vec<String>, Report) {
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    tracer.rank(0).run(work);
    let report = tracer.finish().unwrap();
    (PajeDump::of(scratch.join("a.trace")).states().remove(0).extra, report)
}

#[test]
fn integers() {
    #[derive(Extra)]
    struct Signed(i8, i16, i32, i64, isize, i128);
    #[derive(Extra)]
    struct Unsigned(u8, u16, u32, u64, usize, u128, NonZero<u8>);
    assert_eq!(
        recorded(&Signed(-1, -2, -3, i64::MIN, -5, i128::MIN)),
        format!("field0=-1 field1=-2 field2=-3 field3={} field4=-5 field5={}", i64::MIN, i128::MIN)
    );
    assert_eq!(
        recorded(&Unsigned(1, 2, 3, u64::MAX, 5, u128::MAX, NonZero::<u8>::MIN)),
        format!(
            "field0=1 field1=2 field2=3 field3={} field4=5 field5={} field6=1",
            u64::MAX,
            u128::MAX
        )
    );
}

#[test]
fn floats_and_durations() {
    #[derive(Extra)]
    struct Floats {
        single: f32,
        tiny: f64,
        undefined: f64,
        wait: std::time::Duration,
    }
    let wait = std::time::Duration::from_millis(1500);
    let floats = Floats { single: 0.1, tiny: 1e-300, undefined: f64::NAN, wait };
    assert_eq!(recorded(&floats), "single=0.1 tiny=1e-300 undefined=NaN wait=1.5");
}

#[test]
fn bools_and_text() {
    #[derive(Extra)]
    struct Text<'a> {
        flag: bool,
        letter: char,
        borrowed: &'a str,
        owned: String,
        either: Cow<'a, str>,
        boxed: Box<str>,
        counted: Rc<str>,
        shared: Arc<String>,
    }
    let text = Text {
        flag: true,
        letter: 'é',
        borrowed: "two words",
        owned: "b".into(),
        either: "c".into(),
        boxed: "d".into(),
        counted: "e".into(),
        shared: Arc::new("f".into()),
    };
    let expected =
        "flag=true letter=é borrowed=two words owned=b either=c boxed=d counted=e shared=f";
    assert_eq!(recorded(&text), expected);
}

#[test]
fn enums_and_options() {
    #[derive(Extra)]
    enum Method {
        Jacobi,
        #[instr(name = "multigrid")]
        Multigrid(#[expect(dead_code)] u8),
    }
    #[derive(Extra)]
    struct Choice {
        first: Method,
        second: Option<Method>,
        some: Option<u8>,
        none: Option<f64>,
    }
    let choice = Choice {
        first: Method::Jacobi,
        second: Some(Method::Multigrid(3)),
        some: Some(1),
        none: None,
    };
    assert_eq!(recorded(&choice), "first=Jacobi second=multigrid some=1 none=NA");
}

#[test]
fn displayed_renamed_and_skipped_fields() {
    struct Broken;
    impl Display for Broken {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("half").and(Err(fmt::Error))
        }
    }
    #[derive(Extra)]
    struct Peer {
        #[instr(display)]
        host: Ipv4Addr,
        #[instr(display, name = "status")]
        broken: Broken,
        #[instr(skip)]
        _cache: Vec<u8>,
        r#type: u8,
    }
    let peer = Peer { host: Ipv4Addr::LOCALHOST, broken: Broken, _cache: Vec::new(), r#type: 4 };
    assert_eq!(recorded(&peer), "host=127.0.0.1 status=half type=4");
}

#[test]
fn generic_structs() {
    #[derive(Extra)]
    struct Pair<'a, T, D: ?Sized> {
        value: Option<T>,
        #[instr(display)]
        shown: &'a D,
    }
    assert_eq!(recorded(&Pair { value: Some(1), shown: "a" }), "value=1 shown=a");
    assert_eq!(recorded(&Pair { value: Some("b"), shown: &2.5 }), "value=b shown=2.5");
}

#[test]
fn the_most_that_compiles_beside_a_rooted_collective_fits_on_its_line() {
    #[derive(Extra)]
    struct Twelve(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8);
    #[mpi_call(state = "MPI_BCAST", bytes = 64, extra = Twelve(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))]
    fn broadcast() {}
    // `Size` comes first, and `Comm` and `Root` last.
    assert_eq!(dumped(broadcast).0.join(" "), "64 0 1 2 3 4 5 6 7 8 9 10 11 0 0");
}

#[test]
fn generic_data_that_does_not_fit_is_cut_and_reported() {
    #[derive(Default, Extra)]
    struct Thirteen(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8);
    #[mpi_call(state = "MPI_BCAST", bytes = 64, extra = data)]
    fn broadcast(data: &impl Extra) {}
    let (fields, report) = dumped(|| broadcast(&Thirteen::default()));
    assert_eq!(fields.len(), 15);
    assert!(
        report.notes().iter().any(|note| note.kind() == ProblemKind::AlteredOutput),
        "{report}"
    );
}

#[test]
fn an_enum_is_a_state_type_and_a_field_at_once_and_its_traits_take_no_common_name() {
    #[derive(Clone, Copy, instr_core::StateType, Extra)]
    #[instr(color = "#123")]
    enum Stage {
        #[instr(name = "first", color = "#f00")]
        First,
    }
    #[derive(Extra)]
    struct At(Stage);

    trait Common {
        fn info() {}
        fn slot(&self) {}
        fn layout() {}
        fn write(&self) {}
    }
    impl<T> Common for T {}

    #[state(stage, extra = at)]
    fn run<S: instr_core::StateType + Common + Copy, E: Extra + Common>(stage: S, at: &E) {
        let _ = (S::info(), stage.slot(), E::layout(), at.write());
    }

    let ((), trace) = instr_core::capture(|| run(Stage::First, &At(Stage::First)));
    assert_eq!((trace.state_names(), &*trace.states()[0].extra[0].1), (vec!["first"], "first"));
}
