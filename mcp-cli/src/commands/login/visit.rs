//! Gets the user to the sign-in page, and the outcome back: from their browser, or pasted.

use super::callback::Callback;
use crate::terminal;
use mcp_client::oauth::Prompt;
use std::{io, thread, time::Duration};
use tokio::{sync::mpsc, time::timeout};

const PATIENCE: Duration = Duration::from_secs(600);

pub(super) async fn visit(prompt: Prompt, callback: Callback, open_browser: bool) -> io::Result<String> {
    let (answers, mut answered) = mpsc::unbounded_channel();
    if let Err(why) = callback.serve(prompt.clone(), answers.clone()) {
        terminal::warn(format_args!("cannot listen at {}: {why}", callback.uri));
    }
    terminal::note(format_args!(
        "sign in to {} at\n\n{}\n\nIf the browser ends on a page that does not load, paste that page's address here.",
        prompt.server, prompt.url
    ));
    if open_browser {
        let url = prompt.url.clone();
        // A browser that runs in the terminal does not return until it is closed.
        thread::spawn(move || webbrowser::open(&url));
    }
    thread::spawn(move || read_pasted(&prompt, &answers));
    match timeout(PATIENCE, answered.recv()).await {
        Ok(answer) => answer.ok_or_else(|| io::Error::other("nothing was pasted")),
        Err(_) => Err(io::Error::other("nobody signed in within 10 minutes")),
    }
}

fn read_pasted(prompt: &Prompt, answers: &mpsc::UnboundedSender<String>) {
    for line in io::stdin().lines().map_while(Result::ok) {
        let url = line.trim().trim_matches(['"', '\'', '<', '>']);
        // An address bar may show no scheme.
        let url =
            if url.starts_with("localhost") || url.starts_with("127.") { format!("http://{url}") } else { url.into() };
        if prompt.is_answered_by(&url) && url != prompt.url {
            return drop(answers.send(url));
        } else if !url.is_empty() {
            terminal::warn(format_args!(
                "that is not it; paste the whole address, which starts with {}",
                prompt.redirect_uri
            ));
        }
    }
}
