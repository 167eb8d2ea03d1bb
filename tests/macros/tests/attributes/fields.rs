//! `fields(…)` and `fields!`.

use std::net::Ipv4Addr;
use std::time::Duration;

use instr_core::{EventType, LinkType, StateType, Tracer, capture, fields, mpi_call, scope, state};

use crate::{exchange, simulated, sizes};

fn text(extra: &[(String, String)]) -> String {
    extra.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn fields_are_written_as_in_tracing() {
    struct Request {
        id: u32,
    }
    #[state(fields(
        request.id, rows = table.len(), %peer, ?table, first = ?table.first(), http.method = *method,
        "time out" = Duration::from_millis(1500), r#type = %format_args!("{}!", 1), is_big = request.id == 1,
    ))]
    fn serve(request: &Request, table: &[u8], peer: Ipv4Addr, method: &str) {}

    let ((), trace) = capture(|| serve(&Request { id: 7 }, &[1, 2], Ipv4Addr::LOCALHOST, "GET"));
    assert_eq!(
        text(&trace.states()[0].extra),
        "request.id=7 rows=2 peer=127.0.0.1 table=[1, 2] first=Some(1) http.method=GET \
         time out=1.5 type=1! is_big=false"
    );
}

#[test]
fn only_the_fields_that_mention_ret_wait_for_the_result() {
    #[state("parse", fields(length = ret.len(), input))]
    fn parse(input: String) -> Option<Vec<u8>> {
        Some(input.into_bytes()).filter(|bytes| bytes[0] == b'a')
    }
    let (_, trace) = capture(|| (parse("abc".into()), parse("x".into())));
    let extras = trace.states().iter().map(|state| text(&state.extra)).collect::<Vec<_>>();
    assert_eq!(extras, ["input=abc length=3", "input=x"]);
}

#[test]
fn fields_go_on_operations_methods_generic_and_async_functions() {
    #[mpi_call("MPI_SEND", dst = 1, bytes = 8, fields(step))]
    fn send(step: u8) {}
    struct Shelf(usize);
    #[state(fields(size = self.0))]
    impl Shelf {
        fn shelved(&self) -> usize {
            self.0
        }
    }
    #[state(fields(%key))]
    async fn fetch(key: impl std::fmt::Display) {}

    let trace = exchange(|| (send(3), Shelf(4).shelved()), &[0]);
    assert_eq!(sizes(&trace), [Some(8)]);
    assert_eq!([0, 1].map(|index| text(&trace.states()[index].extra)), ["step=3", "size=4"]);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let (_, trace) = capture(|| std::pin::pin!(fetch('k')).poll(&mut context));
    assert_eq!(text(&trace.states()[0].extra), "key=k");
}

#[test]
fn handles_give_extra_data_to_states_events_and_links() {
    #[derive(StateType)]
    struct Busy;
    #[derive(EventType)]
    struct Retry;
    #[derive(LinkType)]
    struct Packet;
    #[derive(instr_core::Extra)]
    struct Hops {
        hops: u8,
    }
    let trace = simulated(|tracer, _| {
        let [one, other] = [0, 1].map(|rank| tracer.rank(rank));
        let kept = fields!(job = 1 + 1, ?one);
        one.with(&kept).push_state(Busy);
        one.with(fields!(ok = true)).pop_state::<Busy>();
        one.with(fields!(job = 3)).set_state(Busy);
        one.with(fields!(attempt = 2)).event(Retry);
        // The end is written first, since its row comes first.
        other.with(fields!(flow = "a")).start_link(Packet, 1);
        one.with(Hops { hops: 5 }).end_link(Packet, 1);
    });
    let states = trace.states().iter().map(|state| text(&state.extra)).collect::<Vec<_>>();
    assert_eq!(states, [r#"job=2 one=Container<MPI>("rank-0") ok=true"#, "job=3"]);
    assert_eq!(text(&trace.events()[0].extra), "attempt=2");
    assert_eq!(text(&trace.links()[0].extra), "flow=a hops=5");
}

#[test]
fn a_scope_takes_any_text_as_its_name_and_a_filter_sees_it() {
    let builder = Tracer::builder().option("tracing/filter", "stage2=off");
    let ((), trace) = builder
        .capture(|tracer| {
            let (row, owned) = (tracer.rank(0), String::from("load"));
            let _all = scope!(owned.as_str(), container = row);
            drop(scope!(&owned, fields(owned)));
            for number in 1..4 {
                let _stage = scope!(format!("stage{number}"));
            }
        })
        .unwrap();
    assert_eq!(trace.state_names(), ["load", "load", "stage1", "stage3"]);
    assert_eq!(trace.states().iter().map(|state| state.depth).collect::<Vec<_>>(), [0, 1, 1, 1]);
}
