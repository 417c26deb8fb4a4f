//! What this program tells servers, and how it judges what they tell it.

use anyhow::{Result, ensure};
use mcp_client::protocol::Object;
use mcp_client::protocol::model::{ElicitResult, SamplingResult};
use mcp_client::{Handlers, Host, Operation, ToolOutput};
use std::sync::mpsc;

pub(crate) const USER: &str = "Ada Lovelace";
pub(crate) const MODEL_SAYS: &str = "The weft crosses the warp.";

pub(crate) fn host() -> Host {
    let handlers = Handlers::default()
        .on_form(|_, form| async move {
            // Each form here has one required field.
            let is_research = form.fields().read::<Object>("interpretation").is_some();
            let (field, value) = if is_research { ("interpretation", "technical") } else { ("name", USER) };
            Ok(ElicitResult::accept(Object::new().with(field, value)))
        })
        .on_sampling(|_, _| async { Ok(SamplingResult::text("scripted", MODEL_SAYS)) });
    Host::default().handlers(handlers)
}

pub(crate) fn expect(text: &str, part: &str) -> Result<()> {
    ensure!(text.contains(part), "expected {part:?} in {text:?}");
    Ok(())
}

/// Expects `call` to report three steps, in order, before its result.
pub(crate) async fn call_with_progress(call: Operation<ToolOutput>) -> Result<()> {
    let (sender, reports) = mpsc::channel();
    call.on_progress(move |report| _ = sender.send((report.progress, report.total))).await?;
    let reports: Vec<_> = reports.try_iter().collect();
    ensure!(reports == [1.0, 2.0, 3.0].map(|step| (step, Some(3.0))), "got {reports:?}");
    Ok(())
}
