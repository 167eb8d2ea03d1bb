//! The network test on turmoil.

use crate::run::{NETWORK, Run, number, same_time};

#[test]
fn each_call_is_one_state_joined_to_its_answer_by_two_arrows() {
    let run = Run::of(NETWORK, &["7"]);
    let (paje, calls) = (run.paje(), run.table());
    let (states, links) = (paje.states(), paje.links());
    assert_eq!((calls.len(), states.len(), links.len()), (24, 48, 48));
    // Tasks that interleave don't nest: the server's answers get lanes.
    assert!(states.iter().all(|state| state.depth == 0));
    assert!(paje.containers().iter().any(|row| row.parent == "server"));

    for [client, _, start, end] in calls {
        let (start, end) = (number(start), number(end));
        let call = states.iter().find(|it| it.container == client && same_time(it.start, start));
        assert!(call.is_some_and(|call| call.value == "call" && same_time(call.end, end)));

        let request = links.iter().find(|it| it.from == client && same_time(it.start, start));
        let reply = links.iter().find(|it| it.to == client && same_time(it.end, end));
        let (request, reply) = (request.unwrap(), reply.unwrap());
        assert_eq!([&request.to, &reply.from], ["server"; 2]);
        assert!([request.start, request.end, reply.start, reply.end].is_sorted());
        let answer = ("square", request.end, reply.start);
        assert!(states.iter().any(|it| (it.value.as_str(), it.start, it.end) == answer));
    }
}

#[test]
fn the_outage_shows_as_one_long_arrow() {
    let mut links = Run::of(NETWORK, &["7"]).paje().links();
    links.retain(|link| link.end - link.start > 0.1);
    let [held] = links.try_into().unwrap();
    assert!([&held.from, &held.to].contains(&&"client-1".into()), "{held:?}");
    assert!((0.5..0.52).contains(&held.end), "{held:?}");
}
