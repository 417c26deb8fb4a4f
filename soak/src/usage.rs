//! What this process holds: memory, file descriptors and children.

use anyhow::{Context, Result};
use rustix::process::{WaitId, WaitIdOptions, waitid};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::{alloc::System, fs};

pub(crate) const MIB: usize = 1 << 20;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The bytes that are allocated now. Unlike resident memory, this shows a leak of a few bytes a call.
pub(crate) fn heap() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated.saturating_sub(stats.bytes_deallocated)
}

pub(crate) fn resident() -> Result<usize> {
    status_bytes("VmRSS:")
}

pub(crate) fn peak_resident() -> Result<usize> {
    status_bytes("VmHWM:")
}

fn status_bytes(field: &str) -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    Ok(value.with_context(|| format!("/proc/self/status has no {field}"))?.trim().parse::<usize>()? << 10)
}

pub(crate) fn descriptors() -> Result<usize> {
    Ok(fs::read_dir("/proc/self/fd")?.count())
}

/// Zombies count, and are not reaped.
pub(crate) fn has_children() -> bool {
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}
