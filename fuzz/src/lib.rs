//! What the fuzz targets do with a trace.

#[path = "../../instr-cli/tests/reading/promises.rs"]
mod promises;
pub mod seeds;
pub mod sparse;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io, process};

use instr_cli::__private::{
    Analysis, Conversion, Delivery, Document, Format, Page, ReadOptions, Selection, Source, Window, inspect, write_page,
};
use instr_trace::model::{Catalog, Event, Time};
use instr_trace::order::Sink;

use promises::Promises;

/// This process's folder. Point `TMPDIR` at a disk in memory.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = env::temp_dir().join(format!("instr-fuzz-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
});

struct All<'a>([&'a mut dyn Sink; 4]);

impl Sink for All<'_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|sink| sink.event(catalog, time, event))
    }
}

/// Reads, analyses, draws and converts. `choice` picks the format and the selection.
pub fn exercise(source: Source<'_>, choice: u8) {
    let formats = [Format::Paje, Format::Perfetto, Format::Chrome, Format::Csv, Format::Folded];
    let format = formats[choice as usize % formats.len()];
    let selection = match choice / 4 % 4 {
        0 => Selection { window: Window { from: 0.001, to: 2.0 }, ..Selection::default() },
        1 => {
            Selection { containers: vec!["*a*".into()], min_duration: 1e-3, ..Selection::default() }
        }
        _ => Selection::default(),
    };
    let output = FOLDER.join("output");
    // A conversion refuses to replace a file of another format.
    _ = fs::remove_file(&output);
    let mut conversion = Conversion::new(&output, format, format.file_kind(), selection).unwrap();
    let (mut promises, mut analysis) = (Promises::default(), Analysis::default());
    // So few marks that even short inputs are aggregated.
    let mut page = Page::new(100);
    let Ok(reading) =
        source.read(ReadOptions::for_analysis(), &mut All([&mut promises, &mut analysis, &mut page, conversion.sink()]))
    else {
        return;
    };
    promises.are_kept();
    analysis.finish(&reading).unwrap();
    let run = page.finish("fuzz".into(), &reading).unwrap();
    write_page(&Document::new(vec![run], Delivery::File), io::sink()).unwrap();
    if conversion.write(&reading).is_ok() && format == Format::Paje {
        assert_valid(&output);
    }
}

/// Whatever went in, the Paje file that comes out needs no repair.
fn assert_valid(paje: &Path) {
    if let Ok(reading) = inspect(paje, &mut Promises::default(), &mut |_| {}) {
        assert_eq!(reading.repairs.total(), 0, "{:?}", reading.repairs);
    }
}
