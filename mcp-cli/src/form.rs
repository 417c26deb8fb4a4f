//! Asks the user a server's questions, a line at a time.

use crate::schema::{Field, Kind, Schema};
use crate::terminal::{self, screen, screen::write};
use crate::{input, platform, text::one_line};
use console::style;
use mcp_client::protocol::model::{ElicitRequest, ElicitResult, Tool};
use mcp_client::protocol::{Json, Object, printable};
use mcp_client::{Asker, Handlers, ToolSpec};
use serde_json::{Value, json};
use std::io::{IsTerminal, stderr, stdin};
use std::time::Duration;
use tokio::sync::oneshot;

/// Handlers that ask at the terminal. With no terminal there are none, so servers are told that nobody can answer.
pub(crate) fn handlers() -> Handlers {
    if !(stdin().is_terminal() && stderr().is_terminal()) {
        return Handlers::default();
    }
    let answer = async |asker, request| Ok(ask(asker, request).await.unwrap_or_default());
    Handlers::default().on_form(answer).on_url(answer)
}

/// `None` if the input ended.
async fn ask(asker: Asker, request: ElicitRequest) -> Option<ElicitResult> {
    let _screen = screen::take().await;
    let who = style(format!("{} asks:", one_line(&asker.server))).bold().for_stderr();
    write(&format!("{who} {}\n", printable(&request.message)));
    let mut content = Object::new();
    let question = if let Some(url) = &request.url {
        write(&format!("  {}\n", one_line(url)));
        "Open that page if you trust it. Are you done there?"
    } else {
        let schema = Schema::new(request.requested_schema.as_ref());
        for field in schema.fields() {
            if let Some(value) = fill(&field).await? {
                content.insert(field.name, value);
            }
        }
        if schema.fields().is_empty() { "Do you agree?" } else { "Send these answers?" }
    };
    // A bare Enter sends what was typed, but is no consent to anything else.
    let by_default = (!content.is_empty()).then_some(true);
    loop {
        let line = read_line(&format!("{question} [{}/n] ", if content.is_empty() { 'y' } else { 'Y' })).await?;
        match input::boolean(&line).or(by_default.filter(|_| line.is_empty())) {
            Some(true) => return Some(ElicitResult::accept(content)),
            Some(false) => return Some(ElicitResult::decline()),
            None => {}
        }
    }
}

/// Asks until the answer fits. The inner `None` leaves an optional field out.
async fn fill(field: &Field<'_>) -> Option<Option<Json>> {
    let (shape, schema) = (&field.shape, field.schema);
    let is_list = shape.allows(Kind::Array) && !shape.allows(Kind::String);
    let item = if is_list { &shape.items() } else { shape };
    if let Some(description) = schema["description"].as_str() {
        write(&format!("  {}\n", style(one_line(description)).dim().for_stderr()));
    }
    let choices = item.choices();
    for choice in &choices {
        let title = choice.title.map(|title| format!(" ({title})")).unwrap_or_default();
        write(&format!("    - {}\n", one_line(&format!("{}{title}", choice.text()))));
    }
    let default = schema.get("default").filter(|default| !default.is_null());
    let hints = [
        is_list.then(|| "separated by commas".to_owned()),
        (item.allows(Kind::Boolean) && !item.allows(Kind::String)).then(|| "y/n".to_owned()),
        default.map(|default| format!("default {default}")),
        (default.is_none() && !field.required).then(|| "optional".to_owned()),
    ];
    let hints = hints.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let hints = if hints.is_empty() { hints } else { format!(" ({hints})") };
    let prompt = format!("  {}: ", one_line(&format!("{}{hints}", schema["title"].as_str().unwrap_or(field.name))));
    let check = ToolSpec::from(Tool::new("", json!({"properties": {field.name: schema}})));
    let value_of = |text: &str| {
        let titled = choices.iter().find(|choice| choice.title.is_some_and(|title| title.eq_ignore_ascii_case(text)));
        let is_value = choices.iter().any(|choice| choice.text() == text);
        titled.filter(|_| !is_value).map_or_else(|| input::scalar(item, text), |choice| Json::of(choice.value))
    };
    loop {
        let line = read_line(&prompt).await?;
        let value = match line.as_str() {
            "" if default.is_some() || !field.required => return Some(default.map(Json::of::<Value>)),
            "" => continue,
            list if is_list => Json::of(&list.split(',').map(|text| value_of(text.trim())).collect::<Vec<_>>()),
            text => value_of(text),
        };
        match check.check_arguments(&Json::of(&Object::new().with(field.name, &value))) {
            Ok(()) => return Some(Some(value)),
            Err(error) => terminal::error(error),
        }
    }
}

/// Dropping the future ends the read, so that a question that timed out does not swallow the next line.
async fn read_line(prompt: &str) -> Option<String> {
    screen::prompt(prompt);
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        while !sender.is_closed() {
            if platform::has_typed_line(Duration::from_millis(20)) && !sender.is_closed() {
                return drop(sender.send(stdin().lines().next().and_then(Result::ok)));
            }
        }
    });
    let line = receiver.await.ok().flatten();
    // Enter has ended the line, but the end of the input has not.
    if line.is_some() {
        screen::answered()
    } else {
        write("")
    }
    line.map(|line| line.trim().to_owned())
}
