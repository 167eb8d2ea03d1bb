//! States that overlap on one row and end in any order.

use std::collections::VecDeque;

use instr_core::captured::Trace;
use instr_core::{ProblemKind, StateGuard, StateType, Tracer, capture, fields, scope, state};

use crate::{problems, simulated, timeline};

#[derive(StateType)]
struct Job;

/// Each job's id, start and end. None may be inside another.
fn jobs(trace: &Trace) -> Vec<(u64, f64, f64)> {
    assert_eq!(problems(trace), [], "{}", trace.report());
    let jobs = trace.states().iter().filter(|state| state.name == "Job");
    jobs.inspect(|job| assert_eq!(job.depth, 0))
        .map(|job| (job.extra[0].1.parse().unwrap(), job.start, job.end))
        .collect()
}

#[test]
fn guards_that_end_first_in_first_out_have_their_own_durations() {
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| {
            let mut queue = VecDeque::new();
            for id in 0..2 {
                clock.set(f64::from(id));
                queue.push_back(scope!(Job, fields(id)));
            }
            for end in [10.0, 11.0] {
                clock.set(end);
                queue.pop_front();
            }
        });
    });
    assert_eq!(jobs(&trace), [(0, 0.0, 10.0), (1, 1.0, 11.0)]);
}

#[test]
fn jobs_end_in_every_order_by_guard_and_by_handle() {
    #[state]
    fn arrive(id: u64) -> StateGuard {
        scope!(Job, fields(id))
    }
    #[state]
    fn depart(job: Option<StateGuard>) {
        drop(job);
    }
    let all = (0..=u8::MAX).map(|code: u8| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    for order in all.filter(|order| (0..4).all(|id| order.contains(&id))) {
        let end = |id| 10.0 + f64::from((0..4).zip(order).find(|it| it.1 == id).unwrap().0);
        // Two jobs begin at each instant.
        let expected = [0, 1, 2, 3].map(|id| (u64::from(id), f64::from(id / 2), end(id)));
        let by_guard = simulated(|tracer, clock| {
            tracer.rank(0).run(|| {
                let mut open = expected.map(|(id, start, _)| {
                    clock.set(start);
                    Some(arrive(id))
                });
                for id in order {
                    clock.set(end(id));
                    depart(open[usize::from(id)].take());
                }
            });
        });
        assert_eq!(jobs(&by_guard), expected, "{order:?}");
        assert_eq!(by_guard.states().len(), 12);
        let by_handle = simulated(|tracer, _| {
            let server = tracer.rank(0);
            for (id, start, _) in expected {
                server.at(start).with(fields!(id)).start_state(Job, id);
            }
            for id in order {
                server.at(end(id)).end_state::<Job>(id.into());
            }
        });
        assert_eq!(jobs(&by_handle), expected, "{order:?}");
    }
}

#[test]
fn on_the_real_clock_each_guard_ends_its_own_state_on_any_thread() {
    #[derive(instr_core::EventType)]
    struct Between;
    let ((), trace) = Tracer::builder()
        .capture(|tracer| {
            let row = tracer.rank(0);
            row.run(|| {
                let [first, second, third] = [(); 3].map(|()| scope!("job"));
                std::thread::spawn(|| drop(first)).join().unwrap();
                row.event(Between);
                drop(third);
                row.event(Between);
                drop(second);
            });
        })
        .unwrap();
    let events_before = |end| trace.events().iter().filter(|event| event.time < end).count();
    let ends: Vec<_> = trace.states().iter().map(|job| events_before(job.end)).collect();
    assert_eq!((ends, problems(&trace)), (vec![0, 2, 1], vec![]));
}

#[test]
fn a_guard_that_outlasts_another_is_whole_and_holds_later_calls() {
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| {
            let read = scope!("read");
            clock.set(1.0);
            let _solve = scope!("solve");
            clock.set(2.0);
            drop(read);
            let _step = scope!("step");
            clock.set(5.0);
        });
    });
    let lane = "rank-0 lane 1";
    let expected =
        [("read", "rank-0", 0.0, 2.0), ("solve", lane, 1.0, 5.0), ("step", lane, 2.0, 5.0)];
    assert_eq!((timeline(&trace), problems(&trace)), (expected.to_vec(), vec![]));
}

#[test]
fn a_recursive_scope_still_nests() {
    fn descend(levels: u32) {
        let _level = scope!("level");
        (0..levels).for_each(descend);
    }
    let ((), trace) = capture(|| descend(2));
    assert_eq!(trace.states().iter().map(|state| state.depth).collect::<Vec<_>>(), [0, 1, 1, 2]);
}

#[test]
fn a_key_may_be_used_again_and_an_unknown_one_is_reported() {
    let trace = simulated(|tracer, _| {
        let [server, other] = [0, 1].map(|rank| tracer.rank(rank));
        server.at(0.0).start_state(Job, 7);
        server.at(1.0).start_state(Job, 7);
        other.at(2.0).end_state::<Job>(7);
        server.at(3.0).end_state::<Job>(7);
        server.at(4.0).start_state(Job, 8);
        server.at(5.0).end_state::<Job>(7);
    });
    let expected = [
        ("Job", "rank-0", 0.0, 3.0),
        ("Job", "rank-0 lane 1", 1.0, 5.0),
        ("Job", "rank-0", 4.0, 5.0),
    ];
    assert_eq!(timeline(&trace), expected);
    assert_eq!(problems(&trace), [ProblemKind::EmptyStack]);
    assert!(trace.report().to_string().contains("`rank-1` had no `Job` with the key 7 to end"));
}
