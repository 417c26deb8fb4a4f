//! Many callers, one hub, and a server of each kind that fails at random.

mod audit;
mod caller;

use crate::server::Kind;
use crate::usage::{self, MIB};
use crate::{launch::Launcher, word::word};
use anyhow::{Result, ensure};
use audit::{Audit, Target};
use caller::{Callers, PATIENCE};
use clap::ValueEnum;
use mcp_client::{Config, Hub, Repeat};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Handle};

/// Healthy servers in the same hub, which must notice nothing.
const BYSTANDERS: [Kind; 3] = [Kind::LegacyStdio, Kind::Resumable, Kind::ModernJson];
/// Memory is measured after each.
const ROUNDS: usize = 10;
/// Buffers and pooled connections come and go, so flat means within this much.
const HEAP_SLACK: usize = 3 * MIB;
const RESIDENT_SLACK: usize = 16 * MIB;
/// What the runtime and lazy statics may keep once the hub is gone.
const HEAP_KEPT: usize = 256 << 10;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, default_value_t = 3_000)]
    calls: usize,
    /// Decides the calls and the faults. Their interleaving is the scheduler's
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Use the multi-threaded runtime, with this many workers
    #[arg(long)]
    threads: Option<usize>,
    /// Drop the hub at the end, without closing it
    #[arg(long)]
    drop: bool,
    /// Break a promise on purpose, to see the check fail
    #[arg(long)]
    sabotage: Option<Sabotage>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sabotage {
    /// Set `Repeat::Always`.
    Repeat,
    /// Never let go of the hub.
    Leak,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let runtime = match options.threads {
        Some(threads) => Builder::new_multi_thread().worker_threads(threads).enable_all().build()?,
        None => Builder::new_current_thread().enable_all().build()?,
    };
    let (folder, descriptors) = (tempfile::tempdir()?, usage::descriptors()?);
    let chaotic = Kind::value_variants().iter().map(|kind| (*kind, word(*kind), false));
    let calm = BYSTANDERS.map(|kind| (kind, format!("calm-{}", word(kind)), true));
    let (mut launcher, mut config, mut targets) = (Launcher::default(), Config::default(), Vec::new());
    let mut seeds = fastrand::Rng::with_seed(options.seed);
    for (kind, name, is_calm) in chaotic.chain(calm) {
        let ledger = folder.path().join(&name);
        let mut server = launcher.launch(kind, &ledger, (!is_calm).then(|| seeds.u64(..)))?;
        if options.sabotage == Some(Sabotage::Repeat) {
            server.settings.repeat = Repeat::Always;
        }
        config = config.server(&name, server);
        targets.push(Target { name, ledger, is_calm });
    }
    let audit = Arc::new(Audit::new(targets, options.calls));
    let (heap, began) = (usage::heap(), Instant::now());
    runtime.block_on(async {
        exercise(Hub::connect(config).await?, &audit, options, seeds.u64(..)).await?;
        // A leaked hub stays for good, so there is no point in waiting.
        let patience = if options.sabotage == Some(Sabotage::Leak) { Duration::ZERO } else { PATIENCE };
        let tasks = || Handle::current().metrics().num_alive_tasks();
        audit.check(eventually(patience, || tasks() == 0).await, format_args!("{} tasks are left", tasks()));
        drop(launcher);
        audit.check(eventually(patience, || !usage::has_children()).await, "a process is left");
        anyhow::Ok(())
    })?;
    let (open, kept) = (usage::descriptors()?.saturating_sub(descriptors), usage::heap().saturating_sub(heap));
    audit.check(open == 0, format_args!("{open} file descriptors are left"));
    audit.check(kept < HEAP_KEPT, format_args!("{kept} bytes of heap are left"));
    println!(
        "{} calls in {:.1?}, with seed {}; {kept} bytes of heap kept",
        options.calls,
        began.elapsed(),
        options.seed
    );
    let broken = audit.conclude()?;
    ensure!(broken.is_empty(), "promises were broken:\n{}", broken.join("\n"));
    Ok(())
}

async fn exercise(hub: Hub, audit: &Arc<Audit>, options: &Options, seed: u64) -> Result<()> {
    let is_listed = eventually(PATIENCE, || hub.catalog().iter().count() == audit.targets.len()).await;
    ensure!(is_listed, "some servers never came up: {:#?}", hub.status());
    let callers = Callers { hub: hub.clone(), audit: audit.clone(), seed };
    let (mut heap, mut resident) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        callers.make(options.calls * round / ROUNDS..options.calls * (round + 1) / ROUNDS).await?;
        heap.push(usage::heap());
        resident.push(usage::resident()?);
    }
    check_flat(audit, "heap", &heap, HEAP_SLACK);
    check_flat(audit, "resident memory", &resident, RESIDENT_SLACK);
    callers.check_recovery().await;
    match options.sabotage {
        Some(Sabotage::Leak) => std::mem::forget(hub),
        _ if options.drop => drop(hub),
        _ => audit.check(tokio::time::timeout(PATIENCE, hub.close()).await.is_ok(), "closing the hub hung"),
    }
    Ok(())
}

/// Compares the least of the last three rounds with the most of the first three.
fn check_flat(audit: &Audit, what: &str, sizes: &[usize], slack: usize) {
    println!("{what} after each round, in KiB: {:?}", sizes.iter().map(|size| size >> 10).collect::<Vec<_>>());
    let (early, late) = (sizes[..3].iter().max().map(|early| early + slack), sizes[ROUNDS - 3..].iter().min());
    audit.check(late.copied() <= early, format_args!("{what} grew"));
}

async fn eventually(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() && began.elapsed() < patience {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    condition()
}
