//! The soak test's command, and its servers.

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<()> {
    mcp_soak::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("the soak test reads /proc, so it needs Linux")
}
