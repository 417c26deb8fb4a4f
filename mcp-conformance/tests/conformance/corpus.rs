use crate::program;
use mcp_conformance::{Suite, matrix};
use mcp_protocol::ProtocolVersion;

#[tokio::test]
async fn every_case_passes_on_every_transport() {
    let report = Suite::corpus().run(&matrix(program())).await;
    assert!(report.is_success(), "\n{report}");
    let (table, committed) = (report.matrix(), include_str!("../../MATRIX.md"));
    let changed: Vec<_> = table.lines().filter(|row| !committed.lines().any(|old| old == *row)).collect();
    let is_current = table.lines().eq(committed.lines());
    assert!(is_current, "MATRIX.md is out of date; run `cargo xtask conformance --update`. New rows: {changed:#?}");
    assert!(table.lines().skip(2).all(|row| row.contains("| pass")), "a case runs nowhere");
}

#[test]
fn real_servers_were_recorded_in_every_revision() {
    let real = Suite::corpus().filter("real/");
    for revision in ProtocolVersion::ALL {
        assert!(real.recordings().iter().any(|recording| recording.revision() == revision), "{revision}");
    }
}
