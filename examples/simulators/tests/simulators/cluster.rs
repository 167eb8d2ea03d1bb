//! The scheduler on simcore.

use crate::run::{CLUSTER, Run, number, same_time, variable};

#[test]
fn each_job_is_a_task_on_its_host_with_an_arrow_from_the_scheduler() {
    let run = Run::of(CLUSTER, &["7"]);
    let (paje, jobs) = (run.paje(), run.table());
    let (containers, links) = (paje.containers(), paje.links());
    assert_eq!([jobs.len(), paje.states().len(), links.len()], [24; 3]);
    for [job, host, _, _, start, end] in jobs {
        assert_eq!(containers.iter().find(|row| row.name == job).unwrap().parent, host);
        let [state] = paje.states_on(job).try_into().unwrap();
        assert_eq!(state.value, "execute");
        assert!(same_time(state.start, number(start)) && same_time(state.end, number(end)));

        let link = links.iter().find(|link| link.to == job).unwrap();
        assert_eq!(link.from, "scheduler");
        assert!(same_time(link.start + 0.25, state.start) && link.end == state.start, "{link:?}");
    }
    let waiting = variable(&paje, "scheduler", "Waiting");
    assert!(waiting.iter().any(|row| row.value > 0.0));
    assert_eq!(waiting.last().unwrap().value, 0.0);
}

#[test]
fn usage_adds_up_to_the_work_done_and_fits_the_host() {
    let run = Run::of(CLUSTER, &["7"]);
    let (paje, jobs) = (run.paje(), run.table::<6>());
    let uses: [(_, &[_]); 3] =
        [("prender", &["render"]), ("ptrain", &["train"]), ("speed_used", &["render", "train"])];
    for host in ["small", "fast", "wide"] {
        let [speed, cores] = ["speed", "core_count"].map(|it| variable(&paje, host, it)[0].value);
        assert!(jobs.iter().any(|job| job[1] == host));
        for (name, kinds) in uses {
            let own = jobs.iter().filter(|job| job[1] == host && kinds.contains(&job[2]));
            let done: f64 = own.map(|job| number(job[3])).sum();
            let rows = variable(&paje, host, name);
            let traced: f64 = rows.iter().map(|row| row.value * (row.end - row.start)).sum();
            assert!((traced - done).abs() <= 1e-6 * done, "{name} on {host}: {traced} of {done}");
            assert!(rows.iter().all(|row| (0.0..=speed * cores).contains(&row.value)));
        }
    }
}
