//! A window or a choice of containers reads only what it needs.

use std::fmt::Write;
use std::{fs, io};

use instr_cli::__private::{Source, Window};
use instr_trace::model::{Catalog, Event, Time};
use instr_trace::order::Sink;

use crate::{instr, small_run, summary, with_records};

#[test]
fn damage_outside_the_choice_is_never_met() {
    // The first row group has the first states of `alpha`, and the second the others.
    let mut records = String::from("12 32999 S b x; 13 33000 S b");
    (0..33_000).for_each(|time| _ = write!(records, "; 12 {time} S a x; 13 {time}.5 S a"));
    let scratch = with_records(&records);
    instr(&scratch, "convert run.trace run.parquet").succeed();
    let file = scratch.join("run.parquet/states/part-00000.parquet");
    let mut bytes = fs::read(&file).unwrap();
    bytes[10] ^= 1;
    fs::write(file, bytes).unwrap();

    assert_eq!(summary(&scratch, "run.parquet --to 10")["complete"], false);
    let late = summary(&scratch, "run.parquet --from 32900 --to 32910");
    assert_eq!(late["complete"], true);
    assert_eq!(late["states"][0]["total_seconds"], 5.0);
    let chosen = instr(&scratch, "convert run.parquet beta.csv --container beta").succeed();
    assert!(!chosen.stderr.contains("damaged"), "{chosen:?}");
    assert_eq!(scratch.read("beta.csv").matches("compute").count(), 1);
}

#[derive(Default)]
struct Listing(Vec<String>);

impl Sink for Listing {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Push { value, .. } => {
                self.0.push(format!("{} {}", catalog.values[*value].name, time.seconds()));
            }
            Event::LinkEnd(arrow, _) => {
                self.0.push(format!("{:?}", arrow.times.map(Time::seconds)))
            }
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn a_message_has_its_end_though_that_lies_outside_the_choice() {
    let scratch = small_run();
    let Ok(Source::Tables(tables)) = Source::open(&scratch.join("run.parquet")) else { panic!() };
    let (sender, _) = tables.catalog().containers.iter().find(|it| it.1.name == "rank-0").unwrap();
    let mut listing = Listing::default();
    tables.read_part(Window { from: 5.0, to: 6.25 }, Some(&[sender]), &mut listing).unwrap();
    assert_eq!(listing.0, ["step 4", "MPI_Send 6", "[6.0, 6.5]"]);
}
