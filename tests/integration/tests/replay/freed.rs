//! A receive whose request is freed still takes its message.

use instr_core::Tracer;
use instr_tests::Traced;
use instr_tests::calls::*;

use crate::{assert_replays, in_turn};

fn receive_and_free() {
    irecv(0, 0, 5);
    free(5);
}

#[test]
fn its_arrow_ends_with_the_freeing_or_with_the_send_whichever_is_last() {
    let sends: [fn(); 2] = [|| send(1, 0, 8), || _ = (isend(1, 0, 8, 1), free(1))];
    for (sent, freed, end) in [(1.0, 2.0, 2.0), (3.0, 2.0, 3.0), (2.0, 2.0, 2.0)] {
        for start_sending in sends {
            let traced = in_turn(2, |rank, clock| {
                clock.set([sent, freed][rank]);
                [start_sending, receive_and_free][rank]();
            });
            let links = traced.paje().links();
            let arrows: Vec<_> = links.iter().map(|it| (&*it.to, it.start, it.end)).collect();
            assert_eq!(arrows, [("rank-1", sent, end)]);
            assert_replays(&traced);
        }
    }
}

#[test]
fn no_arrow_ends_on_a_rank_that_is_gone() {
    let traced = Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        receiver.run(receive_and_free);
        receiver.destroy();
        clock.set(1.0);
        sender.run(|| send(1, 0, 8));
    });
    assert_eq!(traced.paje().links(), []);
    assert_replays(&traced);
}
