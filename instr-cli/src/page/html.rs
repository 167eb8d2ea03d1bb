//! The page's file. The trace is in it only as Base64, so none of its text needs escaping.

use std::io::{self, BufRead, BufWriter, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use instr_trace::formats::FileKind;
use sha2::{Digest, Sha256};

use super::{Delivery, Document};

const BODY: &str = include_str!("body.html");
const STYLE: &str = concat!(
    include_str!("style/page.css"),
    include_str!("style/panels.css"),
    include_str!("style/figures.css"),
);

/// Each comes after those that it imports. They become one module, so their names must differ.
const MODULES: &[&str] = &[
    include_str!("script/format.js"),
    include_str!("script/dom.js"),
    include_str!("script/data/marks.js"),
    include_str!("script/data/aggregates.js"),
    include_str!("script/data/splice.js"),
    include_str!("script/data/capacity.js"),
    include_str!("script/data/trace.js"),
    include_str!("script/data/waits.js"),
    include_str!("script/data/cover.js"),
    include_str!("script/data/nesting.js"),
    include_str!("script/data/gaps.js"),
    include_str!("script/data/profile.js"),
    include_str!("script/data/causes.js"),
    include_str!("script/data/durations.js"),
    include_str!("script/data/query.js"),
    include_str!("script/data/describe.js"),
    include_str!("script/data/traffic.js"),
    include_str!("script/colors.js"),
    include_str!("script/scene/rows.js"),
    include_str!("script/scene/viewport.js"),
    include_str!("script/scene/selection.js"),
    include_str!("script/scene/remote.js"),
    include_str!("script/scene/scene.js"),
    include_str!("script/scene/steps.js"),
    include_str!("script/scene/follow.js"),
    include_str!("script/scene/address.js"),
    include_str!("script/paint/raster.js"),
    include_str!("script/paint/shares.js"),
    include_str!("script/paint/pauses.js"),
    include_str!("script/paint/members.js"),
    include_str!("script/paint/variables.js"),
    include_str!("script/paint/lanes.js"),
    include_str!("script/paint/arrows.js"),
    include_str!("script/paint/text.js"),
    include_str!("script/paint/overlays.js"),
    include_str!("script/paint/timeline.js"),
    include_str!("script/controls/pick.js"),
    include_str!("script/controls/pointer.js"),
    include_str!("script/controls/cursor.js"),
    include_str!("script/controls/keys.js"),
    include_str!("script/controls/matches.js"),
    include_str!("script/controls/search.js"),
    include_str!("script/controls/footer.js"),
    include_str!("script/controls/fetching.js"),
    include_str!("script/controls/splitter.js"),
    include_str!("script/panels/table.js"),
    include_str!("script/panels/scope.js"),
    include_str!("script/panels/states.js"),
    include_str!("script/panels/flame.js"),
    include_str!("script/panels/durations.js"),
    include_str!("script/panels/efficiency.js"),
    include_str!("script/panels/tabs.js"),
    include_str!("script/panels/findings.js"),
    include_str!("script/panels/legend.js"),
    include_str!("script/panels/matrix.js"),
    include_str!("script/panels/pinned.js"),
    include_str!("script/main.js"),
];

/// A page replaces only another that instr has written.
pub const FILE_KIND: FileKind = FileKind::new("a page by instr", |bytes| {
    let mut head = bytes.lines().map_while(Result::ok).take(10);
    head.any(|line| line.starts_with(r#"<meta name="generator" content="instr "#))
});

pub fn write(document: &Document<'_>, mut out: impl Write) -> io::Result<()> {
    // Browsers hash text with its line ends as `\n`, whatever a checkout made of them.
    let (style, script) = (STYLE.replace("\r\n", "\n"), script());
    let [style_hash, script_hash] =
        [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let connections =
        if document.delivery == Delivery::Server { " connect-src 'self';" } else { "" };
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none';{connections} style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="instr {version}">
<title>instr</title>
<style>{style}</style>
<body aria-busy="true">
{BODY}<script type="module">{script}</script>
<script type="application/octet-stream" id="trace">"#,
        version = env!("CARGO_PKG_VERSION"),
    )?;
    // Higher levels take several times as long on columns of digits, and save little.
    let base64 = EncoderWriter::new(&mut out, &BASE64_STANDARD);
    let mut json = BufWriter::new(ZlibEncoder::new(base64, Compression::new(3)));
    serde_json::to_writer(&mut json, document)?;
    json.into_inner()?.finish()?.finish()?;
    writeln!(out, "</script>\n</body>\n</html>")?;
    out.flush()
}

/// The modules without their imports.
fn script() -> String {
    let mut is_import = false;
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| {
        let is_dropped = is_import || line.starts_with("import ");
        is_import = is_dropped && !line.ends_with(';');
        !is_dropped
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}
