//! Arguments, workload loops and measurement. A client implements [`Client`] and calls [`main`].
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{collections::HashMap, sync::Arc, time::Instant};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
pub type Arguments = Map<String, Value>;

pub const MODERN: &str = "2026-07-28";
pub const ECHO: &str = "hello from the benchmark harness";
/// Size limit to configure in clients: 16 MiB payloads exceed most defaults.
pub const MAX_MESSAGE: usize = 64 << 20;

/// The command line every client takes, as `--key value` pairs.
#[derive(Clone)]
pub struct Args {
    pub target: String,
    pub version: String,
    pub workload: String,
    pub size: usize,
    pub inflight: usize,
    pub seconds: f64,
    multi_thread: bool,
}

impl Args {
    fn parse() -> Result<Self> {
        let argv: Vec<String> = std::env::args().skip(1).collect();
        let given: HashMap<_, _> = argv.chunks_exact(2).map(|p| (p[0].as_str(), p[1].as_str())).collect();
        let get = |key, default: &str| given.get(key).map_or(default, |v| v).to_owned();
        Ok(Self {
            target: given.get("--target").ok_or("--target URL|COMMAND is required")?.to_string(),
            version: get("--version", MODERN),
            workload: get("--workload", "echo"),
            size: get("--size", "0").parse()?,
            inflight: get("--inflight", "1").parse()?,
            seconds: get("--seconds", "1").parse()?,
            multi_thread: get("--runtime", "current-thread") == "multi-thread",
        })
    }

    pub fn url(&self) -> Option<&str> {
        self.target.starts_with("http://").then_some(&self.target)
    }

    /// `host:port` of an HTTP target.
    pub fn authority(&self) -> Option<&str> {
        self.target.strip_prefix("http://")?.split('/').next()
    }

    /// Program and arguments of a stdio target.
    pub fn command(&self) -> (&str, Vec<String>) {
        let mut words = self.target.split(' ');
        (words.next().unwrap_or_default(), words.map(String::from).collect())
    }

    /// Arguments for the tool that the workload is named after.
    fn tool_arguments(&self) -> Arguments {
        let (key, value) = match self.workload.as_str() {
            "echo" => ("message", json!(ECHO)),
            _ => ("n", json!(self.size)),
        };
        Map::from_iter([(key.to_owned(), value)])
    }
}

/// A caller's own type for the result of the `rows` tool.
#[derive(Deserialize)]
pub struct Rows {
    pub rows: Vec<Row>,
}

#[derive(Deserialize)]
pub struct Row {
    pub id: u64,
    pub name: String,
    pub email: String,
    pub active: bool,
    pub score: f64,
    pub tags: Vec<String>,
}

pub trait Client: Sized + Send + Sync + 'static {
    /// Whether `connect` also lists the tools.
    const LISTS_ON_CONNECT: bool = false;

    /// Spawn or dial the server and finish `initialize` or `server/discover`.
    fn connect(args: &Args) -> impl Future<Output = Result<Self>> + Send;
    /// Returns the number of structured rows, else the decoded length of all content blocks.
    fn call(&self, tool: &str, arguments: Arguments) -> impl Future<Output = Result<usize>> + Send;
    /// Returns the number of tools, fetched from the server and not from a cache.
    fn list(&self) -> impl Future<Output = Result<usize>> + Send;
    fn close(self) -> impl Future<Output = ()> + Send;
}

/// User plus system CPU seconds of this process, children excluded.
fn cpu_seconds() -> f64 {
    // SAFETY: rusage is plain data, and getrusage only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|t| t.tv_sec as f64 + t.tv_usec as f64 / 1e6).sum()
}

/// A field of /proc/self/status in KiB. (`ru_maxrss` would inherit the launcher's peak.)
fn status_kib(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find(|l| l.starts_with(field));
    line.and_then(|l| l.split_whitespace().nth(1)?.parse().ok()).unwrap_or(f64::NAN)
}

fn report(mut latencies: Vec<f32>, wall: f64, cpu: f64) -> Value {
    let (calls, peak) = (latencies.len(), status_kib("VmHWM"));
    json!({
        "per_s": calls as f64 / wall,
        "cpu_us": cpu * 1e6 / calls as f64,
        "p50_us": *latencies.select_nth_unstable_by(calls / 2, f32::total_cmp).1 * 1e6,
        "rss_mib": peak / 1024.0,
    })
}

async fn worker<C: Client>(client: Arc<C>, args: Args, seconds: f64) -> Result<Vec<f32>> {
    let expected = if args.workload == "echo" { ECHO.len() } else { args.size };
    let (start, mut latencies) = (Instant::now(), Vec::new());
    while latencies.is_empty() || start.elapsed().as_secs_f64() < seconds {
        let began = Instant::now();
        let got = match args.workload.as_str() {
            "list" => client.list().await?,
            tool => client.call(tool, args.tool_arguments()).await?,
        };
        latencies.push(began.elapsed().as_secs_f32());
        if got != expected {
            return Err(format!("wrong result: size {got}, expected {expected}").into());
        }
    }
    Ok(latencies)
}

async fn phase<C: Client>(client: &Arc<C>, args: &Args, seconds: f64) -> Result<Value> {
    let (start, cpu) = (Instant::now(), cpu_seconds());
    let spawn = |_| tokio::spawn(worker(client.clone(), args.clone(), seconds));
    let mut latencies = Vec::new();
    for task in (0..args.inflight).map(spawn).collect::<Vec<_>>() {
        latencies.append(&mut task.await??);
    }
    Ok(report(latencies, start.elapsed().as_secs_f64(), cpu_seconds() - cpu))
}

/// Connects and learns the tools `size` times, after one untimed connection; closing is not timed.
async fn connects<C: Client>(args: &Args) -> Result<Value> {
    C::connect(args).await?.close().await;
    let (mut latencies, mut cpu) = (Vec::new(), 0.0);
    for _ in 0..args.size {
        let (cpu_before, began) = (cpu_seconds(), Instant::now());
        let client = C::connect(args).await?;
        if !C::LISTS_ON_CONNECT {
            client.list().await?;
        }
        latencies.push(began.elapsed().as_secs_f32());
        cpu += cpu_seconds() - cpu_before;
        client.close().await;
    }
    let wall = latencies.iter().sum::<f32>().into();
    Ok(report(latencies, wall, cpu))
}

/// Memory added by each of `size` open clients that have made one call.
async fn idle<C: Client>(args: &Args) -> Result<Value> {
    let (mut clients, mut before) = (Vec::new(), 0.0);
    for i in 0..=args.size {
        let client = C::connect(args).await?;
        client.call("echo", Map::from_iter([("message".to_owned(), json!(ECHO))])).await?;
        clients.push(client);
        if i == 0 {
            before = status_kib("VmRSS");
        }
    }
    let each = (status_kib("VmRSS") - before) / args.size as f64;
    for client in clients {
        client.close().await;
    }
    Ok(json!({ "conn_kib": each }))
}

async fn run<C: Client>(args: Args) -> Result<Value> {
    match args.workload.as_str() {
        "connect" => connects::<C>(&args).await,
        "idle" => idle::<C>(&args).await,
        _ => {
            let client = Arc::new(C::connect(&args).await?);
            phase(&client, &args, args.seconds / 4.0).await?; // warm-up
            let result = phase(&client, &args, args.seconds).await?;
            if let Some(client) = Arc::into_inner(client) {
                client.close().await;
            }
            Ok(result)
        }
    }
}

/// Runs one workload and prints one JSON line.
pub fn main<C: Client>() -> Result<()> {
    use tokio::runtime::Builder;
    let args = Args::parse()?;
    let mut builder = if args.multi_thread { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let runtime = builder.enable_all().build()?;
    // Spawned, because `block_on` would add a thread hop per call on the multi-thread runtime.
    println!("{}", runtime.block_on(runtime.spawn(run::<C>(args)))??);
    Ok(())
}
