//! What Tab offers.

use crate::schema::{Kind, Schema};
use mcp_client::protocol::printable;
use mcp_client::{Exposed, Hub, Merged, Operation};
use rustyline::completion::{Completer, Pair};
use rustyline::{Context, Helper, highlight::Highlighter, hint::Hinter, validate::Validator};
use std::time::Duration;
use tokio::runtime::Handle;

/// How long Tab waits for a list of prompts or resources.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Completion {
    hub: Hub,
    definition: clap::Command,
    runtime: Handle,
}

impl Completion {
    pub(super) fn new(hub: Hub, definition: clap::Command) -> Self {
        Self { hub, definition, runtime: Handle::current() }
    }

    /// All that could follow the words `before`. The word that is being typed picks among values.
    async fn candidates(&self, before: &[&str], word: &str) -> Vec<String> {
        let hub = &self.hub;
        let tools = || names(&hub.catalog());
        let commands = || self.definition.get_subcommands().map(|command| command.get_name().to_owned());
        let Some(first) = before.first() else { return commands().chain(tools()).collect() };
        let command = self.definition.find_subcommand(first);
        if word.starts_with('-') {
            let options =
                command.or(self.definition.find_subcommand("call")).into_iter().flat_map(|it| it.get_arguments());
            return options.filter_map(|option| Some(format!("--{}", option.get_long()?))).collect();
        }
        match before {
            ["help"] => commands().chain(tools()).collect(),
            ["call" | "describe"] => tools(),
            ["tools" | "resources" | "prompts"] => hub.status().iter().map(|server| server.name.to_string()).collect(),
            ["read"] | ["watch", ..] => names(&items(hub.resources()).await),
            ["prompt"] => names(&items(hub.prompts()).await),
            ["prompt", name, given @ ..] => {
                let prompt = items(hub.prompts()).await.into_iter().find(|prompt| *prompt.name == **name);
                let arguments = prompt.and_then(|prompt| prompt.item.arguments).unwrap_or_default();
                unused(arguments.iter().map(|argument| &*argument.name), given)
            }
            ["call", name, given @ ..] | [name, given @ ..] => self.tool_arguments(name, given, word),
            [] => Vec::new(),
        }
    }

    fn tool_arguments(&self, name: &str, given: &[&str], word: &str) -> Vec<String> {
        let catalog = self.hub.catalog();
        let Some(tool) = catalog.find(name) else { return Vec::new() };
        let schema = Schema::new(tool.item.input_schema.as_ref());
        let Some((key, _)) = word.split_once('=') else {
            return unused(schema.fields().iter().map(|it| it.name), given);
        };
        let shape = schema.shape().property(key);
        let flags = ["true", "false"].into_iter().filter(|_| !shape.is_untyped() && shape.allows(Kind::Boolean));
        let choices = shape.choices().into_iter().chain(shape.items().choices());
        let values = choices.map(|choice| choice.text().into_owned()).chain(flags.map(String::from));
        values.map(|value| format!("{key}={value}")).collect()
    }
}

async fn items<T>(list: Operation<Merged<T>>) -> Vec<Exposed<T>> {
    list.timeout(PATIENCE).await.map(|merged| merged.items).unwrap_or_default()
}

fn names<T>(items: &[Exposed<T>]) -> Vec<String> {
    items.iter().map(|item| item.name.to_string()).collect()
}

fn unused<'a>(keys: impl Iterator<Item = &'a str>, given: &[&str]) -> Vec<String> {
    keys.map(|key| format!("{key}=")).filter(|key| !given.iter().any(|word| word.starts_with(key))).collect()
}

/// The candidate as it must be typed, unless it holds what cannot be.
fn typed(candidate: String) -> Option<Pair> {
    if printable(&candidate) != candidate || candidate.contains(['\n', '\t']) {
        return None;
    }
    let escape = |c| " '\"\\#".contains(c).then_some('\\').into_iter().chain([c]);
    let replacement = candidate.chars().flat_map(escape).chain((!candidate.ends_with('=')).then_some(' ')).collect();
    Some(Pair { display: candidate, replacement })
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (start, word) = rustyline::completion::extract_word(line, cursor, Some('\\'), |c| c == ' ');
        let before = shlex::split(&line[..start]).unwrap_or_default();
        let before: Vec<_> = before.iter().map(String::as_str).collect();
        let all = self.runtime.block_on(self.candidates(&before, word)).into_iter().filter_map(typed);
        Ok((start, all.filter(|candidate| candidate.replacement.starts_with(word)).collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}
impl Validator for Completion {}
impl Helper for Completion {}
